"""Giving a lecture in the window, and printing it as a deck."""
