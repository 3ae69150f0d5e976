// Prints the simulated microseconds that arrangements of streams take, each after its name.
#include <hip/hip_runtime.h>
#include <functional>
#include <vector>

constexpr int CHUNKS = 4, ITEMS = 1 << 16, BYTES = 4 * ITEMS;

__global__ void append(unsigned *data, unsigned digit, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = data[i];
    for (int round = 0; round < rounds; round++) value = value * value + 1;
    data[i] = 10 * value + digit;
}
// Its time depends on what it finds, which it then wipes out.
__global__ void count_down(volatile unsigned *left) { while (*left) *left = *left - 1; }

#ifndef KERNELS_ONLY
hipStream_t streams[3];
unsigned *data, *in, *out;

void timed(const char *name, std::function<void()> work) {
    hipEvent_t start, stop;
    float milliseconds = 0;
    hipEventCreate(&start), hipEventCreate(&stop);
    hipEventRecord(start), hipDeviceSynchronize();
    work();
    hipDeviceSynchronize(), hipEventRecord(stop);
    hipEventElapsedTime(&milliseconds, start, stop);
    printf("%s %f\n", name, 1000 * milliseconds);
}

void pipeline(hipStream_t up, hipStream_t work, hipStream_t down) {
    hipEvent_t done;
    hipEventCreate(&done);
    for (int at = 0; at < CHUNKS * ITEMS; at += ITEMS) {
        hipMemcpyAsync(data + at, in + at, BYTES, hipMemcpyHostToDevice, up);
        hipEventRecord(done, up), hipStreamWaitEvent(work, done);
        append<<<ITEMS / 256, 256, 0, work>>>(data + at, 7, 2);
        hipEventRecord(done, work), hipStreamWaitEvent(down, done);
        hipMemcpyAsync(out + at, data + at, BYTES, hipMemcpyDeviceToHost, down);
    }
}

void small(hipStream_t stream, int chunk) { append<<<1, 64, 0, stream>>>(data + chunk * ITEMS, 1, 2000); }
void full(hipStream_t stream, int chunk) { append<<<ITEMS / 256, 256, 0, stream>>>(data + chunk * ITEMS, 1, 200); }

int main() {
    hipMalloc(&data, CHUNKS * BYTES), hipHostMalloc(&in, CHUNKS * BYTES), hipHostMalloc(&out, CHUNKS * BYTES);
    for (int i = 0; i < CHUNKS * ITEMS; i++) in[i] = i;
    timed("serial", [] { pipeline(0, 0, 0); });
    for (auto &each : streams) hipStreamCreate(&each);
    auto a = streams[0], b = streams[1];
    memset(out, 0, CHUNKS * BYTES);
    timed("pipeline", [] { pipeline(streams[0], streams[1], streams[2]); });
    int wrong = 0;
    for (unsigned i = 0; i < CHUNKS * ITEMS; i++) wrong += out[i] != 10 * ((i * i + 1) * (i * i + 1) + 1) + 7;
    printf("wrong %d\n", wrong);

    auto up = [](void *from, hipStream_t stream, int chunk) {
        hipMemcpyAsync(data + chunk * ITEMS, from, BYTES, hipMemcpyHostToDevice, stream);
    };
    std::vector<unsigned> pageable(ITEMS);
    timed("up", [&] { up(in, a, 0); });
    timed("up_twice", [&] { up(in, a, 0), up(in, b, 1); });
    timed("up_and_down", [&] { up(in, a, 0), hipMemcpyAsync(out, data + ITEMS, BYTES, hipMemcpyDeviceToHost, b); });
    timed("small", [&] { small(a, 0); });
    timed("two_small", [&] { small(a, 0), small(b, 1); });
    timed("pinned_then_small", [&] { up(in, a, 0), small(b, 1); });
    timed("pageable_then_small", [&] { up(pageable.data(), a, 0), small(b, 1); });
    timed("null_between", [&] { small(a, 0), small(0, 1), small(b, 2); });
    timed("host_waits_for_one", [&] {
        small(a, 0), small(a, 0), small(b, 1);
        hipStreamSynchronize(b);
        small(streams[2], 2);
    });
    timed("calls_that_do_not_wait", [&] {
        small(a, 0);
        hipGetLastError(), hipLaunchHostFunc(a, [](void *) {}, nullptr);
        small(b, 1);
    });
    auto counted = [&](hipStream_t stream, int chunk) {
        in[0] = 100;
        hipMemcpyAsync(data + chunk * ITEMS, in, 4, hipMemcpyHostToDevice, stream);
        count_down<<<1, 1, 0, stream>>>(data + chunk * ITEMS);
    };
    timed("counted_twice", [&] { counted(a, 0), counted(a, 0); });
    timed("counted_twice_in_each", [&] { counted(a, 0), counted(b, 1), counted(a, 0), counted(b, 1); });
    timed("full", [&] { full(a, 0); });
    timed("two_full", [&] { full(a, 0), full(b, 1); });

    int least, greatest;
    hipStream_t urgent;
    hipEvent_t start, stop;
    float milliseconds;
    hipDeviceGetStreamPriorityRange(&least, &greatest);
    hipStreamCreateWithPriority(&urgent, hipStreamNonBlocking, greatest);
    hipEventCreate(&start), hipEventCreate(&stop);
    hipEventRecord(start, urgent), full(a, 0), full(urgent, 1), hipEventRecord(stop, urgent);
    hipEventElapsedTime(&milliseconds, start, stop);
    printf("urgent %f\n", 1000 * milliseconds);
    timed("non_blocking_beside_null", [&] { small(0, 0), small(urgent, 1); });
    return hipGetLastError();
}
#endif
