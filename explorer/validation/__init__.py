"""Microbenchmarks of our own, set against measurements published for real cards."""
