"""A launch for a bare kernel, guessed from its signature and a rough reading of its text."""
