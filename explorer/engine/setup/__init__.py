"""Lays a workload out as the records that the core works on."""
