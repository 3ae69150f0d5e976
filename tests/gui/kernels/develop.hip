// Develops a camera's raw frame: from a Bayer mosaic to packed RGBA pixels and a histogram.
//
// The stages, all in fixed point so that every machine gives the same picture:
//   1. subtract the black level and the sensor's dark frame;
//   2. repair hot pixels from their neighbours of the same colour;
//   3. balance the white, and undo the lens's darker corners;
//   4. interpolate the two colours that each pixel lacks;
//   5. go from the sensor's colours to the display's, and set the saturation;
//   6. apply the tone curve, dither to eight bits and count the result.

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int TILE = 16;             // pixels along a block's side
constexpr int HALO = 1;              // that interpolation needs around a tile
constexpr int SIDE = TILE + 2 * HALO;
constexpr int UNIT_BITS = 8;         // gains and matrix entries are in 256ths
constexpr int WHITE = 4095;          // the sensor has twelve bits
constexpr int CURVE_BITS = 4;        // the tone curve has a point for every 16 levels
constexpr int BINS = 64;

// From the sensor's red, green and blue to the display's, row after row.
__constant__ int colour_matrix[9];

struct Lens {
    int centre_x;
    int centre_y;
    int shift;           // from squared distance to an index into `falloff`
    int points;
    const int *falloff;  // the gain at each distance
};

enum Colour { RED, GREEN_IN_RED_ROW, GREEN_IN_BLUE_ROW, BLUE };

struct Rgb {
    int r;
    int g;
    int b;
};

template <typename T>
__device__ T clamped(T value, T low, T high)
{
    return value < low ? low : value > high ? high : value;
}

// Mirrors about the edge pixel, which keeps a site's colour.
__device__ int mirrored(int index, int size)
{
    if (index < 0)
        return -index;
    if (index >= size)
        return 2 * size - 2 - index;
    return index;
}

__device__ Colour colour_at(int x, int y)
{
    return static_cast<Colour>((x & 1) | (y & 1) << 1);
}

__device__ int scaled(int value, int gain)
{
    return (value * gain + (1 << (UNIT_BITS - 1))) >> UNIT_BITS;
}

struct Sensor {
    const unsigned short *raw;
    const unsigned char *dark;
    int width;
    int height;
    int black;

    __device__ int level(int x, int y) const
    {
        int index = mirrored(y, height) * width + mirrored(x, width);
        return max(raw[index] - black - dark[index], 0);
    }
};

// A site far brighter than all four of its own colour around it is a fault of the sensor.
__device__ int repaired(const Sensor &sensor, int x, int y, int threshold, bool *was_hot)
{
    int own = sensor.level(x, y);
    int west = sensor.level(x - 2, y);
    int east = sensor.level(x + 2, y);
    int north = sensor.level(x, y - 2);
    int south = sensor.level(x, y + 2);
    int brightest = max(max(west, east), max(north, south));

    *was_hot = own > brightest + threshold;
    if (*was_hot)
        return (west + east + north + south + 2) >> 2;
    return own;
}

__device__ int white_gain(int4 gains, Colour colour)
{
    switch (colour) {
    case RED:
        return gains.x;
    case GREEN_IN_RED_ROW:
        return gains.y;
    case GREEN_IN_BLUE_ROW:
        return gains.z;
    default:
        return gains.w;
    }
}

__device__ int lens_gain(const Lens &lens, int x, int y)
{
    int dx = x - lens.centre_x;
    int dy = y - lens.centre_y;
    int ring = (dx * dx + dy * dy) >> lens.shift;
    return lens.falloff[min(ring, lens.points - 1)];
}

// `site` points into the tile, whose rows are SIDE apart.
__device__ Rgb interpolated(const int *site, Colour colour)
{
    int own = site[0];
    int across = site[-1] + site[1];
    int down = site[-SIDE] + site[SIDE];
    int corners = site[-SIDE - 1] + site[-SIDE + 1] + site[SIDE - 1] + site[SIDE + 1];
    int cross = (across + down + 2) >> 2;
    int diagonal = (corners + 2) >> 2;

    across = (across + 1) >> 1;
    down = (down + 1) >> 1;
    switch (colour) {
    case RED:
        return {own, cross, diagonal};
    case GREEN_IN_RED_ROW:
        return {across, own, down};
    case GREEN_IN_BLUE_ROW:
        return {down, own, across};
    default:
        return {diagonal, cross, own};
    }
}

__device__ int matrix_row(int row, Rgb pixel)
{
    int sum = colour_matrix[3 * row] * pixel.r;
    sum += colour_matrix[3 * row + 1] * pixel.g;
    sum += colour_matrix[3 * row + 2] * pixel.b;
    return clamped(sum >> UNIT_BITS, 0, WHITE);
}

__device__ Rgb in_display_colours(Rgb pixel)
{
    return {matrix_row(0, pixel), matrix_row(1, pixel), matrix_row(2, pixel)};
}

__device__ int luma(Rgb pixel)
{
    return (54 * pixel.r + 183 * pixel.g + 19 * pixel.b) >> UNIT_BITS;
}

__device__ Rgb saturated(Rgb pixel, int saturation)
{
    int grey = luma(pixel);
    auto stretch = [=](int channel) {
        return clamped(grey + scaled(channel - grey, saturation), 0, WHITE);
    };
    return {stretch(pixel.r), stretch(pixel.g), stretch(pixel.b)};
}

// Straight lines between the curve's points.
__device__ int toned(const int *curve, int level)
{
    int point = level >> CURVE_BITS;
    int part = level & ((1 << CURVE_BITS) - 1);
    int low = curve[point];
    int high = curve[point + 1];
    return low + (((high - low) * part) >> CURVE_BITS);
}

__device__ unsigned scrambled(unsigned value)
{
    value ^= value >> 16;
    value *= 0x45d9f3bu;
    value ^= value >> 16;
    value *= 0x45d9f3bu;
    return value ^ value >> 16;
}

// Four random bits hide the steps that dropping four bits would leave.
__device__ int dithered(int level, unsigned noise)
{
    return min((level + static_cast<int>(noise & 15)) >> 4, 255);
}

__global__ void __launch_bounds__(TILE *TILE) develop(
    unsigned *picture,
    unsigned *histogram,
    unsigned *hot_count,
    const unsigned short *raw,
    const unsigned char *dark,
    const int *curve,
    int width,
    int height,
    int black,
    int hot_threshold,
    int4 gains,
    Lens lens,
    float saturation,
    unsigned seed,
    unsigned char alpha)
{
    extern __shared__ int tile[];
    __shared__ unsigned counts[BINS];

    const Sensor sensor{raw, dark, width, height, black};
    const int thread = threadIdx.y * TILE + threadIdx.x;
    const int left = blockIdx.x * TILE;
    const int top = blockIdx.y * TILE;

    if (thread < BINS)
        counts[thread] = 0;

    // The tile has more sites than the block has threads, so some threads fill two.
    for (int site = thread; site < SIDE * SIDE; site += TILE * TILE) {
        int column = site % SIDE - HALO;
        int row = site / SIDE - HALO;
        int x = mirrored(left + column, width);
        int y = mirrored(top + row, height);
        bool was_hot;

        int level = repaired(sensor, x, y, hot_threshold, &was_hot);
        level = scaled(level, white_gain(gains, colour_at(x, y)));
        level = scaled(level, lens_gain(lens, x, y));
        tile[site] = min(level, WHITE);

        bool is_own = column >= 0 && column < TILE && row >= 0 && row < TILE;
        if (was_hot && is_own && left + column < width && top + row < height)
            atomicAdd(hot_count, 1u);
    }
    __syncthreads();

    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y;
    if (x < width && y < height) {
        const int *site = tile + (threadIdx.y + HALO) * SIDE + threadIdx.x + HALO;
        Rgb pixel = interpolated(site, colour_at(x, y));
        pixel = in_display_colours(pixel);
        pixel = saturated(pixel, static_cast<int>(saturation * (1 << UNIT_BITS)));

        unsigned noise = scrambled(y * width + x + seed);
        Rgb shown{
            dithered(toned(curve, pixel.r), noise),
            dithered(toned(curve, pixel.g), noise >> 4),
            dithered(toned(curve, pixel.b), noise >> 8),
        };
        picture[y * width + x] = shown.r | shown.g << 8 | shown.b << 16 | static_cast<unsigned>(alpha) << 24;
        atomicAdd(&counts[luma(shown) * BINS / 256], 1u);
    }
    __syncthreads();

    if (thread < BINS && counts[thread] != 0)
        atomicAdd(&histogram[thread], counts[thread]);
}

template <typename T>
static T *on_device(const std::vector<T> &values)
{
    T *copy = nullptr;
    hipMalloc(&copy, values.size() * sizeof(T));
    hipMemcpy(copy, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice);
    return copy;
}

int main()
{
    const int width = 640;
    const int height = 480;
    const int identity[9] = {256, 0, 0, 0, 256, 0, 0, 0, 256};
    hipMemcpyToSymbol(HIP_SYMBOL(colour_matrix), identity, sizeof identity);

    std::vector<int> curve(257);
    for (size_t point = 0; point < curve.size(); point++)
        curve[point] = point << CURVE_BITS;

    unsigned *picture = on_device(std::vector<unsigned>(width * height));
    unsigned *histogram = on_device(std::vector<unsigned>(BINS));
    unsigned *hot_count = on_device(std::vector<unsigned>(1));
    unsigned short *raw = on_device(std::vector<unsigned short>(width * height, 2000));
    unsigned char *dark = on_device(std::vector<unsigned char>(width * height));
    Lens lens{width / 2, height / 2, 12, 1, on_device(std::vector<int>{256})};

    dim3 block(TILE, TILE);
    dim3 grid(width / TILE, height / TILE);
    develop<<<grid, block, SIDE * SIDE * sizeof(int)>>>(
        picture, histogram, hot_count, raw, dark, on_device(curve), width, height, 64, 500,
        make_int4(256, 256, 256, 256), lens, 1.0f, 1, 255);

    unsigned hot = 0;
    hipMemcpy(&hot, hot_count, sizeof hot, hipMemcpyDeviceToHost);
    std::printf("%u hot pixels\n", hot);
    return 0;
}
