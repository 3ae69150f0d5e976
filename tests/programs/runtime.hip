// Uses each part of the runtime, and checks it against the host's own arithmetic or the API's documented codes.
// The tests also build it with every `hip` respelt as `cuda`.
#include <hip/hip_runtime.h>
#include <thread>
#include <vector>

#define CHECK(claim) if (!(claim)) printf("FAILED line %d: %s\n", __LINE__, #claim), failures++
#define OK(call) CHECK((call) == hipSuccess)
int failures;

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total;
__managed__ int visits = 5;

struct Node { int value; Node *next; };
struct View { float *data; int count; char tag; };
struct Twice { __device__ float operator()(float x) const { return 2 * x; } };

__global__ void add(int *out, const int *in, int n, bool negate) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = (negate ? -in[i] : in[i]) + weights[i % 4];
}
__global__ void count() { atomicAdd(&total, 1), atomicAdd(&visits, 1); }
__global__ void walk(const Node *node, int *sum) { for (*sum = 0; node; node = node->next) *sum += node->value; }
__global__ void rows(char *picture, size_t pitch) { picture[threadIdx.y * pitch + threadIdx.x] += threadIdx.y; }
__global__ void reverse(int *data) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
template <class F> __global__ void apply(F f, View view) { view.data[threadIdx.x] = f(view.data[threadIdx.x]) + view.tag; }
__global__ void __launch_bounds__(64) small() { if (!threadIdx.x) printf("from the kernel\n"); }

void memory() {
    const int n = 1000;
    std::vector<int> in(n), out(n);
    for (int &each : in) each = rand() % 100;
    int *a, *b, given[] = {10, 20};
    OK(hipMalloc(&a, n * 4));
    OK(hipMalloc((void **)&b, n * 4));
    OK(hipMemcpy(a, in.data(), n * 4, hipMemcpyHostToDevice));
    OK(hipMemset(b, 1, n * 4));
    OK(hipMemcpyToSymbol(weights, given, sizeof given, 4));
    add<<<4, 256>>>(b + 8, a, n - 8, true);
    OK(hipMemcpy(out.data(), b, n * 4, hipMemcpyDefault));
    int expected[] = {1, 10, 20, 4}, wrong = 0;
    for (int i = 0; i < n; i++) wrong += out[i] != (i < 8 ? 0x01010101 : expected[i % 4] - in[i - 8]);
    CHECK(wrong == 0);
    reverse<<<1, 64, 256>>>(a);
    OK(hipMemcpy(b, a, 4, hipMemcpyDeviceToDevice));
    OK(hipMemcpy(&wrong, b, 4, hipMemcpyDeviceToHost));
    CHECK(wrong == in[63]);
    CHECK(hipMemcpy(a + 1, in.data(), n * 4, hipMemcpyHostToDevice) == hipErrorInvalidValue);
    CHECK(hipMemcpy(in.data(), a, 4, hipMemcpyHostToDevice) == hipErrorInvalidValue);
    OK(hipFree(a));
    CHECK(hipFree(a) == hipErrorInvalidValue);
    CHECK(hipMalloc(&a, size_t(1) << 50) == hipErrorMemoryAllocation);
    CHECK(hipPeekAtLastError() == hipErrorMemoryAllocation && hipGetLastError() == hipErrorMemoryAllocation);
    OK(hipGetLastError());

    char picture[3][5] = {}, *pitched;
    size_t pitch;
    OK(hipMallocPitch(&pitched, &pitch, 5, 3));
    OK(hipMemset2D(pitched, pitch, 7, 5, 3));
    rows<<<1, dim3(5, 3)>>>(pitched, pitch);
    OK(hipMemcpy2D(picture, 5, pitched, pitch, 5, 3, hipMemcpyDeviceToHost));
    CHECK(pitch >= 5 && picture[0][0] == 7 && picture[2][4] == 9);

    CHECK(visits == 5);
    visits++;
    count<<<2, 32>>>();
    OK(hipMemcpyFromSymbol(&wrong, total, 4));
    CHECK(wrong == 64 && visits == 70);
}

void shared_memory() {
    Node *first, *second;
    int *sum;
    OK(hipMallocManaged(&first, sizeof(Node)));
    OK(hipMallocHost(&second, sizeof(Node)));
    OK(hipMallocManaged(&sum, 4));
    *first = {30, second}, *second = {12, nullptr};
    walk<<<1, 1>>>(first, sum);
    OK(hipDeviceSynchronize());
    CHECK(*sum == 42);
    OK(hipFreeHost(second));

    std::vector<float> own(32, 3.0f);
    View view = {nullptr, 32, 1};
    OK(hipHostRegister(own.data(), 128, hipHostRegisterMapped));
    OK(hipHostGetDevicePointer(&view.data, own.data(), 0));
    apply<<<1, 32>>>(Twice(), view);
    float step = 0.5f;
    apply<<<1, 32>>>([=] __device__(float x) { return x + step; }, view);
    OK(hipDeviceSynchronize());
    CHECK(own[31] == 8.5f);
    OK(hipHostUnregister(own.data()));
}

void streams_and_launches() {
    hipStream_t stream;
    hipEvent_t start, stop;
    float milliseconds;
    OK(hipStreamCreate(&stream));
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipErrorInvalidResourceHandle);
    OK(hipEventRecord(start, stream));
    printf("before\n");
    small<<<1, 64, 0, stream>>>();
    OK(hipEventRecord(stop, stream));
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    printf("after %.9f ms\n", milliseconds);
    OK(hipLaunchHostFunc(stream, [](void *flag) { *(float *)flag = -1; }, &milliseconds));
    OK(hipStreamSynchronize(stream));
    CHECK(milliseconds == -1);
    OK(hipStreamDestroy(stream));
    CHECK(hipStreamQuery(stream) == hipErrorInvalidResourceHandle);
    hipGetLastError();

    count<<<1, 2048>>>();
    std::thread([] { OK(hipGetLastError()); }).join();
    CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
    count<<<0, 1>>>();
    CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
    small<<<1, 128>>>();
    CHECK(hipGetLastError() != hipSuccess);
    reverse<<<1, 64, 1 << 20>>>(nullptr);
    CHECK(hipGetLastError() == hipErrorInvalidValue);

    hipDeviceProp_t device;
    int blocks;
    CHECK(hipSetDevice(1) == hipErrorInvalidDevice);
    OK(hipGetDeviceProperties(&device, 0));
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 64, 16384));
    printf("%s: %d multiprocessors, warps of %d, %d blocks, %s\n", device.name, device.multiProcessorCount,
           device.warpSize, blocks, hipGetErrorName(hipErrorNotReady));
}

int main() {
    printf("rand %d\n", rand());
    memory(), shared_memory(), streams_and_launches();
    puts(failures ? "FAILED" : "passed");
    return failures;
}
