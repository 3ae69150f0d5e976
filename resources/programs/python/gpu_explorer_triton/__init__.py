"""Triton's end of explorer/programs/triton/. `exec` puts explorer/programs/transport.py beside it."""
