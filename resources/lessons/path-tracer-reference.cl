// The path tracer with no tree: each ray tries every sphere.
#define EVERY_SPHERE
#include "path-tracer.cl"
