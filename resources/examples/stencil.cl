// One step of heat flow on a plate: each cell moves towards
// the mean of its four neighbours.
//
// Every cell is read five times, by five different
// work-items. The caches catch most of the repeats, so
// little more than one copy of the plate comes from memory.
//
// Try: work-groups of 16 x 16 or 256 x 1, and compare the
// hit rates.

__kernel void stencil(__global float *next,
                      __global const float *plate,
                      int width, int height, float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    // A cell on the edge is its own neighbour, so no heat
    // leaves the plate.
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int up = max(y - 1, 0), down = min(y + 1, height - 1);

    int i = y * width + x;
    float centre = plate[i];
    float west = plate[y * width + left];
    float east = plate[y * width + right];
    float north = plate[up * width + x];
    float south = plate[down * width + x];

    float around = west + east + north + south;
    next[i] = centre + rate * (around - 4.0f * centre);
}
