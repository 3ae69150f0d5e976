// One step of heat flow on a plate: each cell moves towards the mean of its four neighbours.
//
// Every cell is read five times, by five different work-items. The caches catch most of the repeats,
// so little more than one copy of the plate comes from memory.
//
// Try: work-groups of 16 x 16 or 256 x 1, and compare the hit rates.

__kernel void stencil(__global float *next, __global const float *plate, int width, int height, float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    // A cell on the edge is its own neighbour, so no heat leaves the plate.
    float centre = plate[y * width + x];
    float west = plate[y * width + max(x - 1, 0)];
    float east = plate[y * width + min(x + 1, width - 1)];
    float north = plate[max(y - 1, 0) * width + x];
    float south = plate[min(y + 1, height - 1) * width + x];

    next[y * width + x] = centre + rate * (west + east + north + south - 4.0f * centre);
}
