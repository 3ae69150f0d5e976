"""The platform, its one device, and contexts. What the device says of itself comes from the GPU's model."""

from explorer.engine.images import MAX_SIDE, MAX_SLICES
from explorer.engine.setup.linking import PRINTF_BYTES
from explorer.hardware import Gpu
from explorer.hardware.processors import Target
from explorer.limits import MAX_BUFFER_BYTES
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.objects import Answers, Context, DeviceId, Driver, Platform, text, uint, words
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.version import VERSION

ALIGNMENT = 128  # of a buffer's start, in bytes: the size of a long16
QUEUE_PROPERTIES = 0b11  # out of order, profiling

_NAME = "GPU Explorer"
_DEFAULT, _GPU, _KNOWN_TYPES, _ALL_TYPES = 1, 4, 0b11111, 0xFFFF_FFFF
_CONTEXT_PLATFORM, _CONTEXT_INTEROP_USER_SYNC = 0x1084, 0x1085
_DENORMALS, _INFINITIES, _TO_NEAREST, _TO_ZERO, _TO_INFINITY, _FMA, _EXACT_DIVISION = 1, 2, 4, 8, 16, 32, 128
_EXTENSIONS = (
    "cl_khr_byte_addressable_store",
    "cl_khr_priority_hints",
    "cl_khr_3d_image_writes",
    *(
        f"cl_khr_{space}_int32_{set_}_atomics"
        for space in ("global", "local")
        for set_ in ("base", "extended")
    ),
)
_AMDGCN_EXTENSIONS = (
    *("cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"),
    *("cl_amd_media_ops", "cl_amd_media_ops2"),
)


def memory_bytes(gpu: Gpu) -> int:
    """As much as a program can really allocate, since many size their work by it."""
    return min(gpu.memory.usable_size, MAX_BUFFER_BYTES)


@entry("clGetPlatformIDs")
def get_platforms(driver: Driver, room: Uint, platforms: int, count_out: int) -> None:
    _list_one(driver, driver.platform.handle, room, platforms, count_out)


@entry("clGetPlatformInfo")
def platform_info(driver: Driver, platform: Platform, query: Uint, room: int, value: int, size: int) -> None:
    answers = {
        0x900: text("FULL_PROFILE"),
        0x901: text(f"OpenCL 1.2 {_NAME} {VERSION}"),
        0x902: text(_NAME),
        0x903: text(_NAME),  # the vendor
        0x904: text("cl_khr_icd"),
        0x920: text("EXPLORER"),  # the suffix of extension functions
    }
    driver.answer(answers, query, room, value, size)


@entry("clGetDeviceIDs")
def get_devices(driver: Driver, platform: Platform, types: int, room: Uint, ids: int, count_out: int) -> None:
    driver.put(count_out, uint(0))
    _check_type(types)
    _list_one(driver, driver.device.handle, room, ids, count_out)


def _list_one(driver: Driver, handle: int, room: int, handles: int, count_out: int) -> None:
    require(room if handles else count_out, Status.INVALID_VALUE, "there is no room for the answer")
    driver.put(handles, words(handle))
    driver.put(count_out, uint(1))


def _check_type(types: int) -> None:
    is_all = types & _ALL_TYPES == _ALL_TYPES
    require(is_all or 0 < types <= _KNOWN_TYPES, Status.INVALID_DEVICE_TYPE, f"{types:#x} is no device type")
    require(types & (_DEFAULT | _GPU), Status.DEVICE_NOT_FOUND)


@entry("clGetDeviceInfo")
def device_info(driver: Driver, device: DeviceId, query: Uint, room: int, value: int, size: int) -> None:
    driver.answer(_device_answers(driver), query, room, value, size)


def _device_answers(driver: Driver) -> Answers:
    gpu = driver.gpu
    target = Target(gpu.chip.processor)
    is_amdgcn = not target.is_r600
    vector = 4 if gpu.is_vliw else 1
    # By char, short, int, long, float, double and half.
    widths = [4 * vector, 2 * vector, vector, max(vector // 2, 1), vector, int(is_amdgcn)]
    half_width = (2 if gpu.alu.packed_fp16 else 1) * is_amdgcn
    basic = _INFINITIES | _TO_NEAREST
    floats = basic | _FMA * (is_amdgcn or target.has_r600_fma) | _EXACT_DIVISION * is_amdgcn
    return {
        0x1000: words(_GPU),  # TYPE
        0x1001: uint(0x1002),  # VENDOR_ID: AMD's on PCI
        0x1002: uint(gpu.chip.compute_units),  # MAX_COMPUTE_UNITS
        0x1003: uint(3),  # MAX_WORK_ITEM_DIMENSIONS
        0x1004: words(gpu.cu.max_group_size),  # MAX_WORK_GROUP_SIZE
        0x1005: words(gpu.cu.max_group_size) * 3,  # MAX_WORK_ITEM_SIZES
        **{0x1006 + index: uint(width) for index, width in enumerate(widths)},  # PREFERRED_VECTOR_WIDTH_*
        0x100C: uint(round(gpu.chip.clock_mhz)),  # MAX_CLOCK_FREQUENCY
        0x100D: uint(64 if is_amdgcn else 32),  # ADDRESS_BITS
        **dict.fromkeys((0x100E, 0x100F), uint(128)),  # MAX_READ_IMAGE_ARGS and MAX_WRITE_IMAGE_ARGS
        **dict.fromkeys(range(0x1011, 0x1015), words(MAX_SIDE)),  # the width and height of 2D and 3D images
        **dict.fromkeys((0x1015, 0x1041), words(MAX_SLICES)),  # IMAGE3D_MAX_DEPTH and IMAGE_MAX_ARRAY_SIZE
        0x1016: uint(1),  # IMAGE_SUPPORT
        0x1018: uint(16),  # MAX_SAMPLERS
        0x1040: words(MAX_SIDE * MAX_SIDE),  # IMAGE_MAX_BUFFER_SIZE
        0x1010: words(memory_bytes(gpu)),  # MAX_MEM_ALLOC_SIZE
        0x1017: words(1024),  # MAX_PARAMETER_SIZE
        0x1019: uint(8 * ALIGNMENT),  # MEM_BASE_ADDR_ALIGN
        0x101A: uint(ALIGNMENT),  # MIN_DATA_TYPE_ALIGN_SIZE
        0x101B: words(floats | _DENORMALS * target.keeps_float_denormals),  # SINGLE_FP_CONFIG
        0x101C: uint(1 if gpu.l2.writes == "bypass" else 2),  # GLOBAL_MEM_CACHE_TYPE: read-only or read-write
        0x101D: uint(gpu.l2.line),  # GLOBAL_MEM_CACHELINE_SIZE
        0x101E: words(gpu.capacity("l2")),  # GLOBAL_MEM_CACHE_SIZE
        0x101F: words(memory_bytes(gpu)),  # GLOBAL_MEM_SIZE
        0x1020: words(memory_bytes(gpu)),  # MAX_CONSTANT_BUFFER_SIZE: it is a buffer like any other
        0x1021: uint(8),  # MAX_CONSTANT_ARGS
        0x1022: uint(1),  # LOCAL_MEM_TYPE: dedicated
        0x1023: words(gpu.lds.max_per_group),  # LOCAL_MEM_SIZE
        0x1024: uint(gpu.memory.ecc),  # ERROR_CORRECTION_SUPPORT
        0x1025: words(1),  # PROFILING_TIMER_RESOLUTION
        **dict.fromkeys((0x1026, 0x1027, 0x1028), uint(1)),  # ENDIAN_LITTLE, AVAILABLE, COMPILER_AVAILABLE
        0x1029: words(1),  # EXECUTION_CAPABILITIES: no native kernels
        0x102A: words(QUEUE_PROPERTIES),
        0x102B: text(f"{gpu.name} (simulated)"),  # NAME
        0x102C: text("Advanced Micro Devices, Inc."),  # VENDOR: libraries choose their tuning by it
        0x102D: text(VERSION),  # DRIVER_VERSION
        0x102E: text("FULL_PROFILE"),
        0x102F: text(f"OpenCL 1.2 {gpu.chip.processor}"),  # VERSION
        0x1030: text(" ".join(_EXTENSIONS + _AMDGCN_EXTENSIONS * is_amdgcn)),
        0x1031: words(driver.platform.handle),
        # DOUBLE_FP_CONFIG and HALF_FP_CONFIG
        0x1032: words((basic | _DENORMALS | _FMA | _TO_ZERO | _TO_INFINITY) * is_amdgcn),
        0x1033: words((basic | _DENORMALS) * is_amdgcn),
        **dict.fromkeys((0x1034, 0x103C), uint(half_width)),  # its preferred and native vector width
        0x1035: uint(0),  # HOST_UNIFIED_MEMORY
        **{0x1036 + index: uint(width) for index, width in enumerate(widths)},  # NATIVE_VECTOR_WIDTH_*
        0x103D: text("OpenCL C 1.2 "),
        0x103E: uint(1),  # LINKER_AVAILABLE
        0x103F: text(""),  # BUILT_IN_KERNELS
        0x1043: uint(0),  # PARTITION_MAX_SUB_DEVICES
        **dict.fromkeys((0x1042, 0x1044, 0x1045, 0x1046), words(0)),  # no parent, and no partitions
        0x1047: uint(1),  # REFERENCE_COUNT
        0x1048: uint(1),  # PREFERRED_INTEROP_USER_SYNC
        0x1049: words(PRINTF_BYTES),  # PRINTF_BUFFER_SIZE
    }


@entry("clRetainDevice", "clReleaseDevice")
def count_device(driver: Driver, device: DeviceId) -> None:
    """Only a sub-device has a count."""


@entry("clCreateSubDevices")
def create_sub_devices(driver: Driver, device: DeviceId) -> None:
    raise Refusal(Status.INVALID_VALUE, "the device cannot be partitioned")


@entry("clCreateContext")
def create_context(
    driver: Driver, properties: int, count: Uint, devices: int, notify: int, user_data: int
) -> Context:
    require(driver.find_all(DeviceId, count, devices), Status.INVALID_VALUE, "no device is given")
    return _new_context(driver, properties, notify, user_data)


@entry("clCreateContextFromType")
def create_context_from_type(driver: Driver, properties: int, types: int, notify: int, data: int) -> Context:
    _check_type(types)
    return _new_context(driver, properties, notify, data)


def _new_context(driver: Driver, address: int, notify: int, user_data: int) -> Context:
    check_callback(notify, user_data)
    properties = driver.read_properties(address)
    names = properties[::2]
    for name, value in zip(names, properties[1::2], strict=True):
        is_known = name in (_CONTEXT_PLATFORM, _CONTEXT_INTEROP_USER_SYNC) and names.count(name) == 1
        require(is_known, Status.INVALID_PROPERTY, f"the property {name:#x} is unknown, or given twice")
        if name == _CONTEXT_PLATFORM:
            driver.find(Platform, value)
    return Context(driver, [*properties, 0] if address else [], notify, user_data)


def check_callback(function: int, user_data: int) -> None:
    require(function or not user_data, Status.INVALID_VALUE, "there is user data, but no callback")


@entry("clGetContextInfo")
def context_info(driver: Driver, context: Context, query: Uint, room: int, value: int, size: int) -> None:
    answers = {
        0x1080: uint(context.references),
        0x1081: words(driver.device.handle),
        0x1082: words(*context.properties),
        0x1083: uint(1),  # NUM_DEVICES
    }
    driver.answer(answers, query, room, value, size)


counted("Context", Context)
