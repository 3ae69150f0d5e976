"""The wave timeline of one CU: a row for each wave slot, along the cycles."""
