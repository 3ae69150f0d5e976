"""The reader for TeraScale assembly, as LLVM prints it."""
