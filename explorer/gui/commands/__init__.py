"""The menus, one module each."""
