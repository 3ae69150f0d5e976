"""What the window shows, apart from how: the document, its build, its run, the cursor and the selection."""
