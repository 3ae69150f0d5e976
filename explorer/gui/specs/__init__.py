"""The spec table and its trend plots."""
