"""Turns the core and the formulas into machine code, once, and loads it."""
