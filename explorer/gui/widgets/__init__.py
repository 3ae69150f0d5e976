"""Small widgets that know nothing of GPUs."""
