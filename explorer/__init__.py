"""Run your own kernel on a simulated AMD GPU."""
