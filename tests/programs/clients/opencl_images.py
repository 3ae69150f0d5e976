"""An OpenCL program with images. PoCL passes its checks too, but for those named `check_own_`."""

import os
import warnings
from contextlib import contextmanager

import numpy as np
import pyopencl as cl
from checks import run_checks
from numpy.testing import assert_allclose, assert_array_equal

warnings.simplefilter("ignore")
MEMORY, MAP, ORDER, TYPE, INFO = cl.mem_flags, cl.map_flags, cl.channel_order, cl.channel_type, cl.image_info
BYTES, FLOATS = cl.ImageFormat(ORDER.RGBA, TYPE.UNSIGNED_INT8), cl.ImageFormat(ORDER.R, TYPE.FLOAT)
SOURCE = """
kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) + (float2)(1.0f, 0.5f)));
}
kernel void line(read_only image1d_buffer_t in, global uint4 *out) {
    out[get_global_id(0)] = read_imageui(in, (int)get_global_id(0)) + get_image_channel_data_type(in);
}
kernel void volume(read_only image3d_t in, global uint4 *out) { *out = read_imageui(in, (int4)(9, 8, 2, 0)); }
"""

is_simulated = "GPU_EXPLORER_SOCKET" in os.environ
platform = next(each for each in cl.get_platforms() if is_simulated or each.version == os.environ["PLATFORM"])
device = platform.get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
program = cl._cl._Program(context, SOURCE)  # past pyopencl's cache of binaries
program._build(b"-cl-kernel-arg-info")
shift, line, volume = (cl.Kernel(cl.Program(program), each) for each in ("shift", "line", "volume"))


def texels(*sides):
    return np.random.default_rng(1).integers(0, 256, (*sides, 4), np.uint8)


def image_of(array, flags=MEMORY.COPY_HOST_PTR, format_=BYTES):
    return cl.create_image(context, flags, format_, array.shape[-2::-1], hostbuf=array)


def contents(image, like):
    array = np.zeros_like(like)
    cl._cl._enqueue_read_image(queue, image, (0,), like.shape[-2::-1], array)
    return array


@contextmanager
def refused(name):
    try:
        yield
    except cl.Error as error:
        assert error.code == getattr(cl.status_code, name), error
    else:
        raise AssertionError(f"no {name}")


def check_limits_and_required_formats():
    assert device.image_support and device.max_read_image_args >= 128 and device.max_samplers >= 16
    assert min(device.image2d_max_width, device.image2d_max_height) >= 8192
    assert min(device.image3d_max_width, device.image3d_max_depth, device.image_max_array_size) >= 2048
    listed = cl.get_supported_image_formats(context, MEMORY.READ_WRITE, cl.mem_object_type.IMAGE2D)
    types = [TYPE.UNORM_INT8, TYPE.UNORM_INT16, *range(TYPE.SIGNED_INT8, TYPE.FLOAT + 1)]
    required = {(ORDER.RGBA, each) for each in types} | {(ORDER.BGRA, TYPE.UNORM_INT8)}
    assert required <= {(each.channel_order, each.channel_data_type) for each in listed}


def check_information():
    image = image_of(texels(3, 9, 10))
    queries = (INFO.WIDTH, INFO.HEIGHT, INFO.DEPTH, INFO.ELEMENT_SIZE, INFO.ROW_PITCH, INFO.SLICE_PITCH)
    assert [image.get_image_info(each) for each in queries] == [10, 9, 3, 4, 40, 360]
    assert (image.type, image.size, image.format) == (cl.mem_object_type.IMAGE3D, 1080, BYTES)
    sampler = cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)
    assert (sampler.normalized_coords, sampler.addressing_mode) == (True, cl.addressing_mode.REPEAT)
    assert (sampler.filter_mode, sampler.context) == (cl.filter_mode.LINEAR, context)
    access = shift.get_arg_info(2, cl.kernel_arg_info.ACCESS_QUALIFIER)
    assert access == cl.kernel_arg_access_qualifier.WRITE_ONLY


def check_a_filtered_launch():
    array = np.random.default_rng(2).random((12, 20, 1), np.float32)
    result = cl.create_image(context, MEMORY.WRITE_ONLY, FLOATS, (20, 12))
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    shift(queue, (20, 12), (4, 4), image := image_of(array, format_=FLOATS), sampler, result)
    assert_allclose(contents(result, array), (array + array[:, [*range(1, 20), 19]]) / 2, 1e-6)
    assert_array_equal(contents(image, array), array)


def check_parts_and_pitches():
    padded, out = texels(3, 12, 16), np.zeros(4, np.uint32)
    array = padded[:, :9, :10].copy()
    image = cl.create_image(context, MEMORY.COPY_HOST_PTR, BYTES, (10, 9, 3), (64, 768), padded)
    volume(queue, (1,), None, image, result := cl.Buffer(context, 0, 16))
    cl.enqueue_copy(queue, out, result)
    assert_array_equal(out, array[2, 8, 9])
    cl.enqueue_copy(queue, image, padded, origin=(7, 1, 1), region=(3, 8, 2), pitches=(64, 768))
    array[1:, 1:, 7:] = padded[:2, :8, :3]
    assert_array_equal(contents(image, array), array)
    expected = padded.copy()
    cl.enqueue_copy(queue, padded, image, origin=(1, 2, 1), region=(9, 5, 2), pitches=(64, 768))
    expected[:2, :5, :9] = array[1:, 2:7, 1:]
    assert_array_equal(padded, expected)


def check_copies():
    flat, deep = texels(9, 10), texels(3, 9, 10)
    plane, cube, buffer = image_of(flat), image_of(deep), cl.Buffer(context, 0, 256)
    cl.enqueue_copy(queue, cube, plane, src_origin=(1, 2), dest_origin=(5, 0, 2), region=(4, 6))
    deep[2, :6, 5:9] = flat[2:8, 1:5]
    cl.enqueue_copy(queue, buffer, cube, offset=16, origin=(6, 1, 1), region=(3, 2, 2))
    cl.enqueue_copy(queue, plane, buffer, offset=16, origin=(0, 7), region=(6, 2))
    flat[7:, :6] = deep[1:, 1:3, 6:9].reshape(2, 6, 4)
    assert_array_equal(contents(cube, deep), deep)
    assert_array_equal(contents(plane, flat), flat)


def check_fills():
    for order, kind, colour, texel in (
        (ORDER.RGBA, TYPE.UNSIGNED_INT8, np.uint32([1, 2, 300, 4]), [1, 2, 255, 4]),
        (ORDER.BGRA, TYPE.UNORM_INT8, np.float32([0.2, 2, -1, 0.4]), [0, 255, 51, 102]),
    ):
        array = texels(9, 10)
        image = image_of(array, format_=cl.ImageFormat(order, kind))
        cl.enqueue_fill_image(queue, image, colour, (2, 3), (7, 6))
        array[3:, 2:9] = texel
        assert_array_equal(contents(image, array), array)


def check_mappings():
    for flags in (MEMORY.COPY_HOST_PTR, MEMORY.USE_HOST_PTR):
        array = texels(9, 10)
        image = image_of(array.copy(), flags)
        place = MAP.READ | MAP.WRITE, (2, 3), (5, 4)
        mapped, _, row, _ = cl.enqueue_map_image(
            queue, image, *place, (4, 5, 4), np.uint8, strides=(40, 4, 1)
        )
        assert row == 40
        assert_array_equal(mapped, array[3:7, 2:7])
        mapped[1] = array[4, 2:7] = 7
        mapped.base.release(queue)
        assert_array_equal(contents(image, array), array)


def check_an_array_of_lines():
    array, description = texels(3, 10), cl.ImageDescriptor()
    description.image_type = cl.mem_object_type.IMAGE1D_ARRAY
    description.shape, description.array_size = (10,), 3
    image = cl.Image(context, MEMORY.COPY_HOST_PTR, BYTES, hostbuf=array, desc=description)
    cl.enqueue_fill_image(queue, image, np.uint32([5] * 4), (4, 1), (3, 2))
    array[1:, 4:7] = 5
    assert_array_equal(contents(image, array), array)
    assert [image.get_image_info(each) for each in (INFO.HEIGHT, INFO.DEPTH, INFO.ARRAY_SIZE)] == [0, 0, 3]


def check_own_image_in_a_sub_buffer():
    array, out = texels(20_000), np.zeros((18_000, 4), np.uint32)
    buffer = cl.Buffer(context, 0, array.nbytes)
    image = cl.create_image(context, 0, BYTES, (18_000,), buffer=buffer[256:])
    cl.enqueue_copy(queue, buffer, array)
    line(queue, (18_000,), None, image, result := cl.Buffer(context, 0, out.nbytes))
    cl.enqueue_copy(queue, out, result)
    assert_array_equal(out - TYPE.UNSIGNED_INT8, array[64:18_064])
    with refused("INVALID_IMAGE_SIZE"):
        cl.create_image(context, 0, BYTES, (20_001,), buffer=buffer)


def check_own_refusals():
    array = texels(9, 10)
    image, buffer = image_of(array, MEMORY.COPY_HOST_PTR | MEMORY.READ_ONLY), cl.Buffer(context, 0, 64)
    floats, corner = cl.create_image(context, 0, FLOATS, (4, 4)), {"origin": (0, 0), "region": (5, 4)}
    copy = {"src_origin": (0, 0), "dest_origin": (1, 1), "region": (2, 2)}
    wrong, packed = cl.ImageFormat(ORDER.BGRA, TYPE.FLOAT), cl.ImageFormat(ORDER.RGB, TYPE.UNORM_SHORT_565)
    repeat = cl.addressing_mode.REPEAT
    for name, call in (
        ("INVALID_IMAGE_SIZE", lambda: cl.create_image(context, 0, BYTES, (device.image2d_max_width + 1, 1))),
        ("MEM_OBJECT_ALLOCATION_FAILURE", lambda: cl.create_image(context, 0, BYTES, (2048,) * 3)),
        ("INVALID_IMAGE_FORMAT_DESCRIPTOR", lambda: image_of(array, format_=wrong)),
        ("IMAGE_FORMAT_NOT_SUPPORTED", lambda: cl.create_image(context, 0, packed, (4, 4))),
        ("INVALID_VALUE", lambda: cl.enqueue_copy(queue, array, image, origin=(1, 0), region=(10, 9))),
        ("INVALID_VALUE", lambda: cl.enqueue_copy(queue, buffer, image, offset=0, **corner)),
        ("INVALID_VALUE", lambda: cl.Sampler(context, False, repeat, cl.filter_mode.LINEAR)),
        ("IMAGE_FORMAT_MISMATCH", lambda: cl.enqueue_copy(queue, floats, image, **copy)),
        ("MEM_COPY_OVERLAP", lambda: cl.enqueue_copy(queue, image, image, **copy)),
        ("INVALID_MEM_OBJECT", lambda: cl._cl._enqueue_read_buffer(queue, image, array)),
        ("INVALID_MEM_OBJECT", lambda: shift.set_arg(0, buffer)),
        ("INVALID_MEM_OBJECT", lambda: volume.set_arg(1, image)),
        ("INVALID_SAMPLER", lambda: shift.set_arg(1, image)),
        ("INVALID_ARG_VALUE", lambda: shift.set_arg(2, image)),
        ("INVALID_ARG_VALUE", lambda: volume.set_arg(0, image)),
    ):
        with refused(name):
            call()


run_checks(globals())
