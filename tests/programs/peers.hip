// Two GPUs smooth a row of numbers, half each. It prints the result, and checks the API's documented codes.
// The tests also build it with every `hip` respelt as `cuda`.
#include <hip/hip_runtime.h>
#include <thread>

#define CHECK(claim) if (!(claim)) printf("FAILED line %d: %s\n", __LINE__, #claim), failures++
#define OK(call) CHECK((call) == hipSuccess)
constexpr int HALF = 256, STEPS = 3, BIG = 1 << 20;
int failures;

__device__ int weight;
__managed__ int visits;

// The row is a ring, so both neighbours of this half are in the other GPU's memory.
__global__ void smooth(int *out, const int *own, const int *other) {
    int i = threadIdx.x;
    out[i] = (i ? own[i - 1] : other[HALF - 1]) + weight * own[i] + (i + 1 < HALF ? own[i + 1] : other[0]);
}
__global__ void slow(int *data) { for (int i = 0; i < 2000; i++) data[threadIdx.x] = data[threadIdx.x] * data[0] + 1; }
__global__ void visit() { visits++; }

template <class Work> float microseconds(Work work) {
    hipEvent_t start, stop;
    float milliseconds = 0;
    auto wait = [] { for (int gpu : {1, 0}) hipSetDevice(gpu), hipDeviceSynchronize(); };
    wait(), hipEventCreate(&start), hipEventCreate(&stop), hipEventRecord(start);
    work();
    wait(), hipEventRecord(stop);
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    return 1000 * milliseconds;
}

int main() {
    int count, can, row[2 * HALF], *halves[2][2], *big[2];
    size_t unused[2], total;
    hipStream_t streams[2];
    hipEvent_t done[2];
    for (int i = 0; i < 2 * HALF; i++) row[i] = i * i % 17;
    CHECK(!hipGetDeviceCount(&count) && count == 2 && hipSetDevice(2) == hipErrorInvalidDevice);
    CHECK(!hipDeviceCanAccessPeer(&can, 0, 1) && can && !hipDeviceCanAccessPeer(&can, 1, 1) && !can);
    for (int gpu : {0, 1}) {
        int own_weight = 2 + gpu;
        OK(hipSetDevice(gpu));
        CHECK(hipDeviceDisablePeerAccess(!gpu) == hipErrorPeerAccessNotEnabled);
        CHECK(hipDeviceEnablePeerAccess(gpu, 0) == hipErrorInvalidDevice);
        CHECK(hipDeviceEnablePeerAccess(!gpu, 1) == hipErrorInvalidValue);
        OK(hipDeviceEnablePeerAccess(!gpu, 0));
        CHECK(hipDeviceEnablePeerAccess(!gpu, 0) == hipErrorPeerAccessAlreadyEnabled);
        for (auto &each : halves[gpu]) OK(hipMalloc(&each, 4 * HALF));
        OK(hipMalloc(&big[gpu], BIG));
        OK(hipMemGetInfo(&unused[gpu], &total));
        OK(hipMemcpyToSymbol(weight, &own_weight, 4));
        OK(hipMemcpy(halves[gpu][0], row + gpu * HALF, 4 * HALF, hipMemcpyHostToDevice));
        OK(hipStreamCreate(&streams[gpu]));
        OK(hipEventCreate(&done[gpu]));
        visit<<<1, 1>>>();
        OK(hipDeviceSynchronize());
    }
    CHECK(visits == 2);
    std::thread([] { int gpu; CHECK(!hipGetDevice(&gpu) && gpu == 0); }).join();
    CHECK(!hipGetDevice(&count) && count == 1);
    CHECK(hipEventRecord(done[0], streams[1]) == hipErrorInvalidResourceHandle);
    hipPointerAttributes about;
    CHECK(!hipPointerGetAttributes(&about, big[1]) && about.device == 1);
    hipGetLastError();

    for (int step = 0; step < STEPS; step++) {
        for (int gpu : {0, 1}) OK(hipStreamWaitEvent(streams[gpu], done[!gpu]));
        for (int gpu : {0, 1}) {
            OK(hipSetDevice(gpu));
            smooth<<<1, HALF, 0, streams[gpu]>>>(halves[gpu][~step & 1], halves[gpu][step & 1], halves[!gpu][step & 1]);
            OK(hipEventRecord(done[gpu], streams[gpu]));
        }
    }
    OK(hipMemcpyPeer(big[0], 0, halves[1][STEPS & 1], 1, 4 * HALF));
    OK(hipMemcpy(big[1], halves[0][STEPS & 1], 4 * HALF, hipMemcpyDeviceToDevice));
    for (int gpu : {0, 1}) OK(hipMemcpy(row + gpu * HALF, big[!gpu], 4 * HALF, hipMemcpyDeviceToHost));
    printf("row");
    for (int each : row) printf(" %d", each);

    auto launch = [&](int gpu) { hipSetDevice(gpu), slow<<<1, 1>>>(big[gpu]); };
    auto launch_and_wait = [&](int gpu) { launch(gpu), hipDeviceSynchronize(); };
    printf("\nmemory %zu\n", total);
    printf("one %f\n", microseconds([&] { launch(0); }));
    printf("both %f\n", microseconds([&] { launch(0), launch(1); }));
    printf("in_turn %f\n", microseconds([&] { launch_and_wait(0), launch(1); }));
    printf("threads %f\n", microseconds([&] {
        std::thread first(launch_and_wait, 0), second(launch_and_wait, 1);
        first.join(), second.join();
    }));
    printf("copy %f\n", microseconds([&] { OK(hipMemcpyPeerAsync(big[1], 1, big[0], 0, BIG, streams[0])); }));

    OK(hipDeviceDisablePeerAccess(1));
    smooth<<<1, HALF>>>(halves[0][0], halves[0][1], halves[1][1]);
    CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
    return failures;
}
