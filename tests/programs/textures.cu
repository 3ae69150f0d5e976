// Arrays and texture objects, checked against the host's own sums.
#include <cuda_runtime.h>
#include <vector>

static int failures;
#define CHECK(condition) (void)((condition) || (failures++, printf("line %d failed\n", __LINE__)))
#define OK(call) CHECK((call) == cudaSuccess)

constexpr int W = 20, H = 12;
struct Holder { cudaTextureObject_t texture; };

__global__ void plane(float *out, cudaTextureObject_t texture, float x, float y, float step_x, float step_y) {
    out[threadIdx.y * W + threadIdx.x] = tex2D<float>(texture, x + step_x * threadIdx.x, y + step_y * threadIdx.y);
}
__global__ void fetch(float *out, cudaTextureObject_t texture) { out[threadIdx.x] = tex1Dfetch<float2>(texture, threadIdx.x).y; }
__global__ void level(float *out, cudaTextureObject_t texture) { out[threadIdx.x] = tex1DLod<float>(texture, 0.1f, threadIdx.x / 2.0f); }
__global__ void deep(float *out, cudaTextureObject_t volume, cudaTextureObject_t layers) {
    out[0] = tex3D<float>(volume, 3.5f, 1.5f, 2.0f), out[1] = tex2DLayered<float>(layers, 3.5f, 1.5f, 2);
}
#ifndef ARGUMENTS_ONLY
__global__ void held(float *out, Holder holder) { out[threadIdx.x] = tex2D<float>(holder.texture, threadIdx.x, 5); }
#endif

static cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc settings = {}) {
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &settings, NULL));
    return texture;
}

static cudaResourceDesc resource_of(cudaArray_t array) {
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray, resource.res.array.array = array;
    return resource;
}

int main() {
    float host[H][W], back[H][W], *out;
    for (int i = 0; i < W * H; i++) host[i / W][i % W] = i * i;
    OK(cudaMalloc(&out, sizeof host));
    auto result = [&] { OK(cudaMemcpy(back, out, sizeof back, cudaMemcpyDeviceToHost)); };
    const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();

    // An array, filtered halfway between columns, and repeating.
    cudaArray_t array, other;
    OK(cudaMallocArray(&array, &floats, W, H));
    OK(cudaMemcpy2DToArray(array, 0, 0, host, 4 * W, 4 * W, H, cudaMemcpyHostToDevice));
    cudaTextureDesc linear = {};
    linear.filterMode = cudaFilterModeLinear, linear.normalizedCoords = 1;
    cudaTextureObject_t texture = texture_of(resource_of(array), linear);
    plane<<<1, dim3(W, H)>>>(out, texture, 1.0f / W, 0.5f / H, 1.0f / W, 1.0f / H), result();
    for (int i = 0; i < W * H; i++) CHECK(back[i / W][i % W] == (host[i / W][i % W] + host[i / W][(i + 1) % W]) / 2);

    // Copies of parts.
    OK(cudaMallocArray(&other, &floats, W, H));
    OK(cudaMemcpyToArrayAsync(other, 8, 1, out, 4 * 30, cudaMemcpyDeviceToDevice, 0));
    OK(cudaMemcpy2DArrayToArray(other, 4, 7, array, 8, 2, 4 * 9, 3));
    float parts[H][W];
    OK(cudaMemcpyFromArray(parts, other, 0, 0, sizeof parts, cudaMemcpyDeviceToHost));
    CHECK(parts[1][2] == back[0][0] && parts[2][11] == back[1][9] && parts[9][9] == host[4][10] && !parts[2][12]);
    OK(cudaMemcpy2DFromArray(parts, 4 * W, array, 4 * 9, 7, 8, 2, cudaMemcpyDeviceToHost));
    CHECK(parts[1][1] == host[8][10] && parts[1][2] == back[0][0]);
    cudaExtent size;
    cudaChannelFormatDesc format;
    OK(cudaArrayGetInfo(&format, &size, NULL, array));
    CHECK(size.width == W && size.height == H && !size.depth && format.x == 32 && format.f == cudaChannelFormatKindFloat);

    // Pitched memory, with a border on one axis.
    cudaResourceDesc pitched = {cudaResourceTypePitch2D};
    auto &rows = pitched.res.pitch2D;
    rows.desc = floats, rows.width = W, rows.height = H;
    OK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 4 * W, H));
    OK(cudaMemcpy2D(rows.devPtr, rows.pitchInBytes, host, 4 * W, 4 * W, H, cudaMemcpyHostToDevice));
    plane<<<1, dim3(W, H)>>>(out, texture_of(pitched, {{cudaAddressModeBorder, cudaAddressModeClamp}}), 1, 1, 1, 1), result();
    CHECK(back[3][4] == host[4][5] && back[H - 1][0] == host[H - 1][1] && back[0][W - 1] == 0);

    // Linear memory, with bytes as fractions.
    const uchar2 bytes[] = {{1, 51}, {2, 255}};
    cudaResourceDesc line = {cudaResourceTypeLinear};
    OK(cudaMalloc(&line.res.linear.devPtr, 4));
    OK(cudaMemcpy(line.res.linear.devPtr, bytes, 4, cudaMemcpyHostToDevice));
    line.res.linear.desc = cudaCreateChannelDesc<uchar2>(), line.res.linear.sizeInBytes = 4;
    cudaTextureDesc fractions = {};
    fractions.readMode = cudaReadModeNormalizedFloat;
    fetch<<<1, 3>>>(out, texture_of(line, fractions)), result();
    CHECK(back[0][0] == 0.2f && back[0][1] == 1 && back[0][2] == 0);

    // Mip levels of the program's own, of which the last is clamped away.
    cudaResourceDesc mips = {cudaResourceTypeMipmappedArray};
    OK(cudaMallocMipmappedArray(&mips.res.mipmap.mipmap, &floats, make_cudaExtent(8, 0, 0), 4));
    for (int i = 0; i < 4; i++) {
        OK(cudaGetMipmappedArrayLevel(&other, mips.res.mipmap.mipmap, i));
        OK(cudaMemcpyToArray(other, 0, 0, std::vector<float>(8, 10 * i).data(), 32 >> i, cudaMemcpyHostToDevice));
    }
    linear.mipmapFilterMode = cudaFilterModeLinear, linear.maxMipmapLevelClamp = 2;
    level<<<1, 7>>>(out, texture_of(mips, linear)), result();
    for (int i = 0; i < 7; i++) CHECK(back[0][i] == (i < 4 ? 5 * i : 20));

    // A volume and layers, of 3 x 4 x W.
    cudaTextureObject_t stacks[2];
    cudaTextureDesc blend = {};
    blend.filterMode = cudaFilterModeLinear;
    for (unsigned flags : {cudaArrayDefault, cudaArrayLayered}) {
        cudaMemcpy3DParms copy = {0};
        copy.extent = make_cudaExtent(W, 4, 3), copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMalloc3DArray(&other, &floats, copy.extent, flags));
        copy.srcPtr = make_cudaPitchedPtr(host, 4 * W, W, 4), copy.dstArray = other;
        OK(cudaMemcpy3D(&copy));
        stacks[flags] = texture_of(resource_of(other), blend);
    }
    deep<<<1, 1>>>(out, stacks[0], stacks[1]), result();
    CHECK(back[0][0] == (host[5][3] + host[9][3]) / 2 && back[0][1] == host[9][3]);

#ifndef ARGUMENTS_ONLY
    held<<<1, W>>>(out, {texture_of(resource_of(array))}), result();
    CHECK(back[0][7] == host[5][7]);
#endif

    cudaTextureObject_t none;
    const cudaChannelFormatDesc three = cudaCreateChannelDesc<float3>();
    CHECK(cudaMallocArray(&other, &three, 4, 4) == cudaErrorInvalidChannelDescriptor);
    CHECK(cudaMallocArray(&other, &floats, 1 << 20, 4) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy2DToArray(array, 4, 0, host, 4 * W, 4 * W, H, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    rows.desc = cudaCreateChannelDesc<int>();
    CHECK(cudaCreateTextureObject(&none, &pitched, &blend, NULL) == cudaErrorInvalidFilterSetting);
    CHECK(cudaCreateTextureObject(&none, &pitched, &fractions, NULL) == cudaErrorInvalidNormSetting);
    line.res.linear.devPtr = host;
    CHECK(cudaCreateTextureObject(&none, &line, &fractions, NULL) == cudaErrorInvalidValue);
    OK(cudaFreeArray(array));
    cudaGetLastError(), fetch<<<1, 1>>>(out, texture);
    CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);
    OK(cudaDestroyTextureObject(texture));
    CHECK(cudaDestroyTextureObject(texture) == cudaErrorInvalidResourceHandle);
    puts(failures ? "failed" : "passed");
    return failures != 0;
}
