"""Kernels for each of OpenCL's image types, and their runs on PoCL and on a simulated GPU."""

import functools
import warnings

import numpy as np

import explorer
from tests.languages.devices import pocl

# By kind: the array's sides, which fill no whole tile, and the components of a coordinate.
KINDS = {
    "1d": ((19,), "x"),
    "1d_buffer": ((19,), "x"),
    "1d_array": ((3, 19), "xy"),
    "2d": ((11, 19), "xy"),
    "2d_array": ((3, 11, 19), "xyzw"),
    "3d": ((5, 11, 19), "xyzw"),
}
# OpenCL's channel types: NumPy's type, and which of read_imagef, read_imagei and read_imageui reads it.
TYPES = {
    "UNORM_INT8": ("uint8", 0),
    "SNORM_INT8": ("int8", 0),
    "UNORM_INT16": ("uint16", 0),
    "SNORM_INT16": ("int16", 0),
    "HALF_FLOAT": ("float16", 0),
    "FLOAT": ("float32", 0),
    **{f"SIGNED_INT{bits}": (f"int{bits}", 1) for bits in (8, 16, 32)},
    **{f"UNSIGNED_INT{bits}": (f"uint{bits}", 2) for bits in (8, 16, 32)},
}
CHANNELS = {"r": 1, "a": 1, "rg": 2, "ra": 2, "rgba": 4, "bgra": 4, "argb": 4, "intensity": 1, "luminance": 1}

_ARGB = 0x10B7  # pyopencl has no name for it
_MACROS = """
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define I get_global_id(0)
#define READ(call) \\
    out[I] = how == 0 ? as_uint4(read_imagef call) : how == 1 ? as_uint4(read_imagei call) : read_imageui call
"""
_KERNELS = """
kernel void load_{kind}(read_only image{kind}_t image, global int4 *at, int how, global uint4 *out) {{
    READ((image, at[I].{axes}));
}}
kernel void store_{kind}(write_only image{kind}_t image, global int4 *at, int how, global uint4 *in) {{
    if (how == 0) write_imagef(image, at[I].{axes}, as_float4(in[I]));
    if (how == 1) write_imagei(image, at[I].{axes}, as_int4(in[I]));
    if (how == 2) write_imageui(image, at[I].{axes}, in[I]);
}}
"""
_SAMPLING = """
kernel void sample_{kind}(read_only image{kind}_t image, sampler_t sampler, global float4 *at, int how,
                          global uint4 *out) {{
    READ((image, sampler, at[I].{axes}));
}}
"""
_OTHERS = """
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
float4 tap(read_only image2d_t image, sampler_t how, float2 at) { return read_imagef(image, how, at); }
kernel void literal(read_only image2d_t image, global float4 *at, global float4 *out) {
    const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
    const sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    float2 scaled = at[I].xy / convert_float2(get_image_dim(image));
    out[3 * I] = read_imagef(image, border, convert_int2(at[I].xy));
    out[3 * I + 1] = tap(image, mirror, scaled);
    out[3 * I + 2] = tap(image, repeat, scaled);
}
kernel void ask(read_only image1d_t line, read_only image1d_buffer_t buffer, read_only image1d_array_t lines,
                write_only image2d_t plane, read_only image2d_array_t planes, read_only image3d_t volume,
                global int4 *out) {
    out[0] = (int4)(get_image_width(line), get_image_width(buffer), get_image_width(lines),
                    (int)get_image_array_size(lines));
    out[1] = (int4)(get_image_dim(plane), get_image_width(plane), get_image_height(plane));
    out[2] = (int4)(get_image_dim(planes), (int)get_image_array_size(planes), get_image_depth(volume));
    out[3] = get_image_dim(volume);
    out[4] = (int4)(get_image_channel_data_type(line), get_image_channel_data_type(plane),
                    get_image_channel_order(line), get_image_channel_order(plane));
}
"""
SOURCE = (_MACROS + _OTHERS) + "".join(
    (_KERNELS + _SAMPLING * (kind != "1d_buffer")).format(kind=kind, axes=axes)
    for kind, (_, axes) in KINDS.items()
)


def random_image(kind, channel_type, order="rgba", **settings):
    dtype, how = TYPES[channel_type]
    rng, shape = np.random.default_rng(7), (*KINDS[kind][0], CHANNELS[order])
    if dtype.startswith("float"):
        array = rng.uniform(-1, 1, shape).astype(dtype)
    else:
        array = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return explorer.Image(array, kind, order, fractions=how == 0, **settings)


@functools.cache
def _simulated(gpu, options):
    device = explorer.Device(gpu, mode="functional")
    text = _MACROS + _OTHERS if options else SOURCE  # all of it would take long with -O0
    return device, device.compile(explorer.Source(text, "opencl"), options=list(options))


def on_gpu(gpu, kernel, count, args, options=()):
    """The arguments afterwards, by position."""
    device, program = _simulated(gpu, options)
    return device.launch(program, kernel, global_size=(count,), local_size=(1,), args=args).outputs


@functools.cache
def _pocl_kernels():
    cl, queue = pocl()
    with warnings.catch_warnings(action="ignore"):
        program = cl.Program(queue.context, SOURCE).build()
    return {each.function_name: each for each in program.all_kernels()}


def _pocl_format(image):
    cl, _ = pocl()
    dtype = image.array.dtype.name
    name = next(
        name for name, (own, how) in TYPES.items() if own == dtype and (how == 0) == bool(image.fractions)
    )
    order = getattr(cl.channel_order, image.order.upper(), _ARGB)
    return cl.ImageFormat(order, getattr(cl.channel_type, name))


def _pocl_value(value):
    cl, queue = pocl()
    context, copied = queue.context, cl.mem_flags.COPY_HOST_PTR
    if isinstance(value, np.ndarray):
        return cl.Buffer(context, copied, hostbuf=value)
    if isinstance(value, explorer.Sampler):
        modes = getattr(cl.addressing_mode, value.addressing.upper())
        return cl.Sampler(context, value.normalized, modes, getattr(cl.filter_mode, value.filter.upper()))
    if not isinstance(value, explorer.Image):
        return np.int32(value)
    sides = value.array.shape[-2::-1]
    if value.kind == "1d_buffer":
        return cl.create_image(context, 0, _pocl_format(value), sides, buffer=_pocl_value(value.array))
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, f"IMAGE{value.kind.upper()}")
    description.shape, description.array_size = sides, sides[-1]
    return cl.Image(context, copied, _pocl_format(value), hostbuf=value.array, desc=description)


def on_pocl(kernel, count, args, result):
    """The argument at the position `result`, afterwards."""
    cl, queue = pocl()
    values = [_pocl_value(each) for each in args]
    _pocl_kernels()[kernel](queue, (count,), (1,), *values)
    if not isinstance(args[result], explorer.Image):
        cl.enqueue_copy(queue, after := np.empty_like(args[result]), values[result])
        return after
    after = np.empty_like(args[result].array)
    # `enqueue_copy` knows only some kinds of image.
    cl._cl._enqueue_read_image(queue, values[result], (0,), after.shape[-2::-1], after)
    return after
