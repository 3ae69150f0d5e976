"""The records that hold a simulation's whole state. NumPy owns the memory; the core works on it."""
