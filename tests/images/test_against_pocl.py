"""OpenCL's image functions on each GPU, against PoCL."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from explorer import Sampler
from tests.images.pocl_images import KINDS, TYPES, on_gpu, on_pocl, random_image
from tests.languages.devices import GPUS

each_gpu = pytest.mark.parametrize("gpu", GPUS)
FORMATS = [
    (name, order)
    for name in TYPES
    for order in ("rgba", "r", "a", "bgra", "argb")
    # PoCL 3.1 misreads single halves.
    if order == "rgba" or name.endswith("8") or (order in ("r", "a") and name != "HALF_FLOAT")
]
SAMPLERS = [
    Sampler(normalized, addressing, filter_)
    for filter_ in ("nearest", "linear")
    for normalized in (False, True)
    for addressing in ("none", "clamp_to_edge", "clamp", *("repeat", "mirrored_repeat") * normalized)
]
COUNT = 96


def every_texel(kind):
    sides = KINDS[kind][0]
    at = np.zeros((np.prod(sides), 4), np.int32)
    at[:, : len(sides)] = np.indices(sides).reshape(len(sides), -1)[::-1].T
    return at


def scattered(kind, sampler):
    """On odd 128ths of a texel, which eight-bit weights hold exactly; and mostly outside the image."""
    rng, sizes = np.random.default_rng(3), np.array(KINDS[kind][0][::-1])
    low, high = (np.full_like(sizes, 1), sizes - 1) if sampler.addressing == "none" else (-sizes, 2 * sizes)
    at = np.zeros((COUNT, 4), np.float32)
    at[:, : len(sizes)] = (2 * rng.integers(64 * low, 64 * high, (COUNT, len(sizes))) + 1) / 128
    at[::2, : len(sizes)] %= sizes
    axes = len(sizes) - kind.endswith("array")
    at[:, :axes] /= sizes[:axes] if sampler.normalized else 1
    return at


def assert_same_texels(found, expected, channel_type, order, case, slack=0.0):
    """The specification allows a conversion 1.5 ulp."""
    dtype = "u4" if TYPES[channel_type][1] else "f4"
    found, expected, title = found.view(dtype), expected.view(dtype), str((case, channel_type, order))
    if order == "r":  # the specification's alpha, which PoCL 3.1 forgets for integers and at the border
        expected[:, 3] = 1
    assert_allclose(found, expected, 2e-7 * (dtype == "f4"), slack, err_msg=title)


def check_loads(gpu, kind, channel_type, order, **settings):
    at, how = every_texel(kind), TYPES[channel_type][1]
    args = [random_image(kind, channel_type, order, **settings), at, how, np.zeros(at.shape, np.uint32)]
    found, expected = on_gpu(gpu, f"load_{kind}", len(at), args)[3], on_pocl(f"load_{kind}", len(at), args, 3)
    assert_same_texels(found, expected, channel_type, order, kind)


def check_stores(gpu, kind, channel_type, order, **settings):
    """Every other texel is written, with values of which some must saturate."""
    at, (dtype, how), rng = every_texel(kind)[::2].copy(), TYPES[channel_type], np.random.default_rng(5)
    most = min(2 ** (8 * np.dtype(dtype).itemsize + 1), 2**31)
    values = rng.integers(-most * (how == 1), most, at.shape) if how else rng.uniform(-1.2, 1.2, at.shape)
    args = [
        random_image(kind, channel_type, order, **settings),
        at,
        how,
        values.astype("i4" if how else "f4"),
    ]
    found, expected = (
        on_gpu(gpu, f"store_{kind}", len(at), args)[0],
        on_pocl(f"store_{kind}", len(at), args, 0),
    )
    assert not np.array_equal(expected, args[0].array)
    if channel_type.startswith("SNORM"):  # its two lowest numbers both mean -1
        found, expected = (np.maximum(each, -np.iinfo(dtype).max) for each in (found, expected))
    assert_array_equal(found, expected, str((kind, channel_type, order)))


@each_gpu
@pytest.mark.parametrize("check", [check_loads, check_stores])
def test_every_format_and_every_kind(gpu, check):
    for channel_type, order in FORMATS:
        check(gpu, "2d", channel_type, order)
    for kind in KINDS:
        check(gpu, kind, "UNORM_INT8", "rgba")
        check(gpu, kind, "SIGNED_INT32", "rgba", tiled=False)
        check(gpu, kind, "UNSIGNED_INT16", "r")


def sampled_by_pocl(image, sampler, at, *rest):
    """PoCL 3.1 scales an array's layer like a coordinate, so it gets each layer as an image of its own."""
    kind = image.kind.removesuffix("_array")
    if kind == image.kind:
        return on_pocl(f"sample_{kind}", COUNT, [image, sampler, at, *rest], 4)
    layers = [
        sampled_by_pocl(replace(image, array=each, kind=kind), sampler, at, *rest) for each in image.array
    ]
    chosen = np.rint(at[:, len(KINDS[kind][0])]).clip(0, len(layers) - 1).astype(int)
    return np.array(layers)[chosen, np.arange(COUNT)]


def check_samples(gpu, kind, channel_type, order, sampler):
    how, out = TYPES[channel_type][1], np.zeros((COUNT, 4), np.uint32)
    args = [random_image(kind, channel_type, order), sampler, scattered(kind, sampler), how, out]
    found, slack = on_gpu(gpu, f"sample_{kind}", COUNT, args)[4], 1e-5 * (sampler.filter == "linear")
    assert_same_texels(found, sampled_by_pocl(*args), channel_type, order, (kind, sampler), slack)


@each_gpu
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "1d_buffer"])
def test_every_address_mode_and_filter(gpu, kind):
    for sampler in SAMPLERS:
        check_samples(gpu, kind, "FLOAT", "rgba", sampler)


@each_gpu
def test_every_format_is_sampled_and_has_its_border(gpu):
    for channel_type, order in FORMATS:
        sampler = Sampler(False, "clamp", "nearest" if TYPES[channel_type][1] else "linear")
        check_samples(gpu, "2d", channel_type, order, sampler)


@each_gpu
@pytest.mark.parametrize("options", [(), ("-O0",)])
def test_samplers_in_the_source_and_images_passed_to_functions(gpu, options):
    args = [random_image("2d", "FLOAT"), scattered("2d", Sampler()), np.zeros((COUNT, 3, 4), np.float32)]
    assert_allclose(
        on_gpu(gpu, "literal", COUNT, args, options)[2], on_pocl("literal", COUNT, args, 2), 0, 1e-5
    )


@each_gpu
@pytest.mark.parametrize("options", [(), ("-O0",)])
def test_queries(gpu, options):
    """PoCL 3.1 cannot link them all, so these are the arrays' sides and the specification's constants."""
    images = [random_image(kind, "SNORM_INT16", "r") for kind in KINDS]
    images[3] = random_image("2d", "UNSIGNED_INT8", "bgra")
    args = [*images, np.zeros((5, 4), np.int32)]
    *sizes, formats = on_gpu(gpu, "ask", 1, args, options)[6].tolist()
    assert sizes == [[19, 19, 19, 3], [19, 11, 19, 11], [19, 11, 3, 5], [19, 11, 5, 0]]
    assert formats == [0x10D1, 0x10DA, 0x10B0, 0x10B6]


@each_gpu
def test_single_halves_are_read(gpu):
    image, at = random_image("2d", "HALF_FLOAT", "r"), every_texel("2d")
    image.array[0, :5, 0] = [6e-8, -0.0, np.inf, np.nan, 65504]
    found = on_gpu(gpu, "load_2d", len(at), [image, at, 0, np.zeros(at.shape, np.float32)])[3]
    assert_array_equal(found[:, 0], image.array.ravel())


@each_gpu
@pytest.mark.parametrize(
    ("order", "expected"),
    [("rg", "x y 0 1"), ("ra", "x 0 0 y"), ("intensity", "x x x x"), ("luminance", "x x x 1")],
)
def test_orders_that_pocl_lacks_read_as_the_specification_lists_them(gpu, order, expected):
    image, at = random_image("2d", "FLOAT", order), every_texel("2d")
    found = on_gpu(gpu, "load_2d", len(at), [image, at, 0, np.zeros(at.shape, np.float32)])[3]
    stored = image.array.reshape(len(at), -1)
    channels = {"x": stored[:, 0], "y": stored[:, -1], "0": np.zeros(len(at)), "1": np.ones(len(at))}
    assert_array_equal(found.T, [channels[each] for each in expected.split()])
