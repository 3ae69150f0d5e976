// The Mandelbrot set: for each pixel c, how many steps of
// z = z * z + c it takes z to escape.
//
// There is nothing to load, so the ALUs set the pace. But a
// wave loops until its slowest pixel is done: along the
// set's edge, lanes that have escaped sit idle, switched
// off in the EXEC mask.
//
// Try: work-groups of 256 x 1. A long thin wave crosses the
// edge more often than a compact one.

// Every product is rounded before it is added, so that all
// GPUs draw exactly the same picture.
#pragma OPENCL FP_CONTRACT OFF

__kernel void mandelbrot(__global int *steps,
                         int width, int height,
                         float left, float top,
                         float pixel, int max_steps)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float c_re = left + x * pixel;
    float c_im = top + y * pixel;
    float re = 0.0f;
    float im = 0.0f;

    // With & in place of &&, the loop has one exit, and the
    // scalar unit has fewer masks to keep.
    int step = 0;
    while ((step < max_steps) & (re * re + im * im <= 4)) {
        float next_re = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next_re;
        step++;
    }
    steps[y * width + x] = step;
}
