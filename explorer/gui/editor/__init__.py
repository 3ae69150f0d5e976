"""The text editor behind the Source and ISA panes."""
