"""The simulator proper, compiled by numba. Only the build process imports this package."""
