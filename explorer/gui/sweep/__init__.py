"""The dialog that sweeps the current kernel."""
