// y = a * x + y, one element a work-item.
//
// Two loads and a store feed one multiply-add,
// so memory sets the pace. Neighbours touch
// neighbouring floats: a wave's access is a
// few whole cache lines.
//
// Try: read x[(i * 33) % n] instead, and watch
// the traffic between the caches.

__kernel void saxpy(__global float *y,
                    __global const float *x,
                    float a, int n)
{
    int i = get_global_id(0);
    if (i < n)  // the last group may overhang
        y[i] = a * x[i] + y[i];
}
