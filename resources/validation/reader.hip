// Touches each 128-byte line of a buffer of zeros.
#include <hip/hip_runtime.h>

extern "C" __global__ void read_lines(unsigned char *data, int lines) {
    const int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line < lines && data[128 * line]) data[0] = 1;
}
