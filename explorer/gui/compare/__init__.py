"""The three pages of the Compare pane."""
