"""The reader for GCN, CDNA and RDNA assembly."""
