"""Mip levels, HIP's and CUDA's texture objects, and the filters' rates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import explorer
from explorer import Image, Sampler
from explorer.hardware import load_gpu
from tests.languages.devices import GPUS

each_gpu = pytest.mark.parametrize("gpu", GPUS)
LEVELS = """kernel void k(read_only image2d_t image, sampler_t sampler, global float4 *at,
                         global float *out) {
    int i = get_global_id(0);
    float2 step = (float2)(at[i].w, 0);
    out[3 * i] = read_imagef(image, sampler, at[i].xy, at[i].z).x;
    out[3 * i + 1] = read_imagef(image, sampler, at[i].xy, step, (float2)(0, 0.001f)).x;
    out[3 * i + 2] = get_image_num_mip_levels(image);
}"""
TEXTURES = """#include <%s>
typedef %sTextureObject_t Texture;
__global__ void k(float *out, const float4 *at, Texture line, Texture plane, Texture bytes, Texture flat) {
    const int i = threadIdx.x;
    float *own = out + 7 * i;
    own[0] = tex1D<float>(line, at[i].x);
    own[1] = tex2D<float>(plane, at[i].x, at[i].y);
    own[2] = tex2DLod<float>(plane, at[i].x, at[i].y, at[i].z);
    own[3] = tex2DGrad<float>(plane, at[i].x, at[i].y, make_float2(at[i].w, 0), make_float2(0, 0));
    own[4] = tex2D<float4>(bytes, i, 1).z;
    own[5] = tex2D<uchar4>(bytes, i, 1).w;
    own[6] = tex1Dfetch<int2>(flat, 600 * i).y;
}"""
SAMPLES = """kernel void k(read_only image2d_t image, sampler_t sampler, global float4 *out) {
    float2 at = (float2)(get_local_id(0), get_local_id(1)) / 4;
    float4 sum = 0;
    #pragma unroll
    for (int i = 1; i <= 8; i++)
        sum += read_imagef(image, sampler, at + i / 8.0f);
    if (sum.x > 0) *out = sum;
}"""
COUNT = 64
PICTURE = np.random.default_rng(1).random((16, 32), np.float32)


def places():
    """Normalised x and y, a level in quarters, and the step across that asks for that level."""
    rng = np.random.default_rng(2)
    level = rng.integers(-2, 26, COUNT) / 4 + 1 / 16
    x, y = rng.integers(-64, 128, (2, COUNT)) / 64 + 1 / 256
    return np.float32([x, y, level, 2**level / 32]).T.copy()


def bilinear(picture, x, y):
    """With repetition, at normalised coordinates."""
    (rows, columns), total = picture.shape, 0
    (left, across), (top, down) = np.divmod(x * columns - 0.5, 1), np.divmod(y * rows - 0.5, 1)
    for dy, dx in np.ndindex(2, 2):
        texels = picture[(top.astype(int) + dy) % rows, (left.astype(int) + dx) % columns]
        total += texels * (across if dx else 1 - across) * (down if dy else 1 - down)
    return total


def trilinear(at, blends):
    sizes = [(max(16 >> level, 1), 32 >> level) for level in range(6)]
    levels = [PICTURE.reshape(rows, 16 // rows, columns, -1).mean(axis=(1, 3)) for rows, columns in sizes]
    level = (at[:, 2] if blends else np.rint(at[:, 2])).clip(0, 5)
    weights = (1 - abs(level - np.arange(6)[:, None])).clip(0)
    return (weights * [bilinear(each, at[:, 0], at[:, 1]) for each in levels]).sum(axis=0)


@each_gpu
@pytest.mark.parametrize(("mip_filter", "tiled"), [("nearest", False), ("linear", True)])
def test_a_level_is_chosen_by_number_or_by_gradient(gpu, mip_filter, tiled):
    at, sampler = places(), Sampler(True, "repeat", "linear", mip_filter)
    args = [Image(PICTURE, mipmaps=True, tiled=tiled), sampler, at, np.zeros((COUNT, 3), np.float32)]
    result = explorer.run(explorer.Source(LEVELS, "opencl"), gpu, global_size=COUNT, args=args)
    expected = trilinear(at, mip_filter == "linear")
    assert_allclose(result.outputs["out"].T, [expected, expected, np.full(COUNT, 6)], atol=1e-5)


@pytest.mark.parametrize(
    ("gpu", "dialect", "options"),
    [("hd5870", "hip", []), ("hd7970", "cuda", []), ("mi100", "hip", ["-O0"]), ("rx7900xtx", "cuda", [])],
)
def test_texture_objects(gpu, dialect, options):
    text = TEXTURES % ({"hip": "hip/hip_runtime.h", "cuda": "cuda_runtime.h"}[dialect], dialect)
    at, sampler = places(), Sampler(True, "repeat", "linear", "linear")
    colours = np.random.default_rng(3).integers(0, 256, (2, 50, 4), np.uint8)
    pairs = np.arange(-36_000, 36_000, dtype=np.int32).reshape(-1, 2)
    textures = [(Image(PICTURE[0]), sampler), Image(PICTURE, mipmaps=True, sampler=sampler), Image(colours)]
    args = [np.zeros((COUNT, 7), np.float32), at, *textures, Image(pairs, "1d_buffer")]
    sizes = {"global_size": COUNT, "local_size": COUNT}
    result = explorer.run(explorer.Source(text, "hip"), gpu, args=args, options=options, **sizes)
    line, plane, by_level, by_gradient, fraction, whole, fetched = result.outputs["out"].T
    assert_allclose(line, bilinear(PICTURE[:1], at[:, 0], at[:, 1]), atol=1e-5)
    assert_allclose(plane, bilinear(PICTURE, at[:, 0], at[:, 1]), atol=1e-5)
    assert_allclose([by_level, by_gradient], [trilinear(at, True)] * 2, atol=1e-5)
    clamped = colours[1, np.minimum(np.arange(COUNT), 49)]
    assert_allclose([fraction, whole], [clamped[:, 2] / 255, clamped[:, 3]], 2e-7)
    assert_array_equal(fetched, [*pairs[::600, 1], 0, 0, 0, 0])


# Billions of bilinear samples per second, for texels of 4, 8 and 16 bytes. The first is AMD's texel rate.
@pytest.mark.parametrize(
    ("gpu", "peaks"),
    [
        ("hd5870", (68, 34, 17)),
        ("hd7970", (118.4, 59.2, 29.6)),
        ("mi100", (721, 360.5, 180.2)),
        ("rx7900xtx", (960, 960, 480)),
    ],
)
def test_peak_texel_rates_are_reached_and_never_passed(gpu, peaks):
    chip = load_gpu(gpu).chip
    units = chip.engines * chip.arrays_per_engine * 2  # a part of the chip is quicker to simulate
    groups, samples = 24 * units, 24 * 256 * 8
    with explorer.Device(gpu, overrides={"chip.compute_units": units}) as device:
        program = device.compile(explorer.Source(SAMPLES, "opencl"))
        for dtype, peak in zip(("uint8", "float16", "float32"), peaks, strict=True):
            image = device.buffer(Image(np.zeros((16, 16, 4), dtype)))
            args = [image, Sampler(filter="linear"), device.buffer(np.zeros(4, np.float32))]
            _warming, once, twice = (
                device.launch(program, args=args, global_size=(16, 16 * count), local_size=(16, 16))
                for count in (units, groups, 2 * groups)
            )
            assert once.counters["TextureSamples"] == samples * units
            giga = samples * chip.compute_units / 1e9
            assert 2 * giga / twice.seconds < peak
            assert giga / (twice.seconds - once.seconds) == pytest.approx(peak, rel=0.03), dtype
