"""HIP and CUDA programs: building their host code, and the runtime that it calls."""
