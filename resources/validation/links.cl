// A run needs a dispatch, though only its copies are timed.
__kernel void idle(void) {}
