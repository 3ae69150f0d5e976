// A first homework, with the usual headers. Its exit status says whether the sums are right.
#include <cuda_runtime.h>
#include <iostream>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}

int main() {
    const int n = 1 << 20, bytes = n * sizeof(float);
    std::vector<float> host(n);
    for (int i = 0; i < n; i++) host[i] = i;
    float *a, *sum;
    cudaMalloc(&a, bytes);
    cudaMalloc(&sum, bytes);
    cudaMemcpy(a, host.data(), bytes, cudaMemcpyHostToDevice);
    add<<<n / 256, 256>>>(a, a, sum, n);
    cudaMemcpy(host.data(), sum, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; i++)
        if (host[i] != 2.0f * i) return 1;
    std::cout << "passed\n";
}
