// y = a * x + y, one element for each work-item.
//
// Two loads and a store feed a single multiply-add, so the
// ALUs mostly wait and memory sets the pace. Neighbouring
// work-items touch neighbouring floats: a wave's access is
// a few whole cache lines.
//
// Try: read x[(i * 33) % n] instead, and watch the traffic
// between the caches.

__kernel void saxpy(__global float *y,
                    __global const float *x, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)  // the last group may reach past the end
        y[i] = a * x[i] + y[i];
}
