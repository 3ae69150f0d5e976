"""The gallery of lessons, and the panel that goes with an open one."""
