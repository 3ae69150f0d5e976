"""Ways to look at a buffer."""
