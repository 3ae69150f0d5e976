"""An ordinary OpenCL program. PoCL passes its checks too, but for those named `check_own_`."""

import ctypes
import os
import tempfile
import threading
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyopencl as cl
from checks import run_checks
from numpy.testing import assert_array_equal

warnings.simplefilter("ignore")
MEMORY, MAP, DONE = cl.mem_flags, cl.map_flags, cl.command_execution_status.COMPLETE
SOURCE = """
typedef struct { char tag; float scale; int add; } Step;
kernel void scale(global const float *restrict x, global float *y, float a) {
    y[get_global_id(0)] = a * x[get_global_id(0)];
}
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void reverse(global int *x, local volatile int *room) {
    room[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = room[63 - get_local_id(0)];
}
kernel void values(global int *out, constant int *table, global int *none, Step step, int3 v, uchar c) {
    out[0] = step.tag; out[1] = 4 * step.scale; out[2] = step.add; out[3] = v.z; out[4] = c;
    out[5] = table[1]; out[6] = !none;
}
kernel void ids(global int *out) {
    out[get_global_id(1) * 16 + get_global_id(0)] = 100 * get_work_dim() + get_global_offset(1);
}
kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }
"""

is_simulated = "GPU_EXPLORER_SOCKET" in os.environ
platform = next(each for each in cl.get_platforms() if is_simulated or each.version == os.environ["PLATFORM"])
device = platform.get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


def built(text, options=""):
    """Past pyopencl's cache of binaries."""
    program = cl._cl._Program(context, text)
    program._build(options.encode())
    return cl.Program(program)


program = built(SOURCE, "-cl-kernel-arg-info")
scale, reverse, values, ids, twice = (
    cl.Kernel(program, each) for each in ("scale", "reverse", "values", "ids", "twice")
)


def buffer_of(array, flags=0):
    return cl.Buffer(context, flags | MEMORY.COPY_HOST_PTR, hostbuf=array)


def contents(buffer, dtype=np.int32):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


def numbers(count=256):
    return np.arange(count, dtype=np.int32)


@contextmanager
def refused(name):
    try:
        yield
    except cl.Error as error:
        assert cl.status_code.to_string(error.code) == name, error
    else:
        raise AssertionError(f"no {name}")


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def check_a_launch_with_and_without_a_local_size():
    x = np.linspace(0, 1, 768, dtype=np.float32)
    for local in (None, (64,), (min(device.max_work_group_size, 768),)):
        y = cl.Buffer(context, MEMORY.WRITE_ONLY, x.nbytes)
        scale(queue, x.shape, local, buffer_of(x), y, np.float32(3))
        assert_array_equal(contents(y, np.float32), 3 * x)


def check_every_kind_of_argument():
    step = np.array((7, 2.5, -9), np.dtype([("tag", "i1"), ("scale", "f4"), ("add", "i4")], align=True))
    out, vector = buffer_of(np.zeros(7, np.int32)), np.array([1, 2, 3, 0], np.int32)
    values(queue, (1,), None, out, buffer_of(numbers() + 40), None, step, vector, np.uint8(200))
    assert contents(out).tolist() == [7, 10, -9, 3, 200, 41, 1]
    reverse(queue, (256,), (64,), x := buffer_of(numbers()), cl.LocalMemory(256))
    assert_array_equal(contents(x), numbers().reshape(4, 64)[:, ::-1].ravel())


def check_global_offsets():
    out, expected = buffer_of(np.zeros(256, np.int32)), np.zeros((16, 16), np.int32)
    ids(queue, (4, 6), (2, 3), out, global_offset=(5, 7))
    expected[7:13, 5:9] = 207
    assert_array_equal(contents(out), expected.ravel())


def check_sub_buffers():
    whole, expected = buffer_of(numbers(1024)), numbers(1024)
    part = whole.get_sub_region(1024, 512)
    twice(queue, (128,), None, part)
    expected[256:384] *= 2
    assert_array_equal(contents(whole), expected)
    assert (part.offset, part.size) == (1024, 512)
    whole.release()
    assert_array_equal(contents(part), expected[256:384])


def check_copies_and_fills():
    x, y, expected = buffer_of(numbers()), buffer_of(np.zeros(256, np.int32)), np.zeros(256, np.int32)
    cl.enqueue_fill_buffer(queue, y, np.array([5, 6], np.int32), 16, 64)
    cl.enqueue_copy(queue, y, x, byte_count=40, src_offset=8, dst_offset=400)
    cl.enqueue_copy(queue, y, -numbers(3), dst_offset=1012)
    cl.enqueue_copy(queue, y, y, byte_count=8, src_offset=16, dst_offset=8)
    expected[2:20], expected[100:110], expected[253:] = [5, 6] * 9, range(2, 12), -numbers(3)
    assert_array_equal(contents(y), expected)


def check_rectangles():
    cube, host = numbers(4 * 8 * 8).reshape(4, 8, 8), np.zeros((3, 5, 6), np.int32)
    buffer, expected = buffer_of(cube), host.copy()
    box = {"region": (12, 4, 2), "buffer_pitches": (32, 256), "host_pitches": (24, 120)}
    cl.enqueue_copy(queue, host, buffer, buffer_origin=(8, 3, 1), host_origin=(4, 1, 1), **box)
    expected[1:3, 1:5, 1:4] = cube[1:3, 3:7, 2:5]
    assert_array_equal(host, expected)
    cl.enqueue_copy(queue, buffer, host, buffer_origin=(0, 0, 2), host_origin=(4, 1, 1), **box)
    cube[2:4, 0:4, 0:3] = host[1:3, 1:5, 1:4]
    within = {"src_pitches": (32, 256), "dst_pitches": (32, 256), "region": (16, 8, 1)}
    cl.enqueue_copy(queue, buffer, buffer, src_origin=(0, 0, 0), dst_origin=(16, 0, 0), **within)
    cube[0, :, 4:] = cube[0, :, :4]
    assert_array_equal(contents(buffer), cube.ravel())
    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, buffer, buffer, src_origin=(0, 0, 0), dst_origin=(12, 0, 0), **within)


def check_mappings():
    host, expected = numbers(), 2 * numbers()
    for buffer in (
        buffer_of(host, MEMORY.ALLOC_HOST_PTR),
        cl.Buffer(context, MEMORY.USE_HOST_PTR, hostbuf=host),
    ):
        twice(queue, (256,), None, buffer)
        view, _ = cl.enqueue_map_buffer(queue, buffer, MAP.READ | MAP.WRITE, 64, (8,), np.int32)
        assert view.tolist() == list(range(32, 48, 2))
        assert buffer.map_count == 1
        view[:] = expected[16:24] = -1
        view.base.release(queue)
        assert_array_equal(contents(buffer), expected)
    assert view.ctypes.data == host.ctypes.data + 64


def check_a_user_event_holds_commands_and_their_arguments():
    x, other, gate, called = buffer_of(numbers()), buffer_of(numbers()), cl.UserEvent(context), []
    first = twice(queue, (256,), None, x, wait_for=[gate])
    twice.set_args(other)
    later = cl.enqueue_copy(queue, other, x)
    later.set_callback(DONE, called.append)
    x.release()
    assert first.command_execution_status > DONE < later.command_execution_status
    assert not called
    threading.Timer(0.1, gate.set_status, [DONE]).start()
    assert_array_equal(contents(other), 2 * numbers())
    assert soon(lambda: called) == [DONE]


def check_a_queue_out_of_order():
    free = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    x, gate = buffer_of(numbers()), cl.UserEvent(context)
    twice(free, (256,), None, x, wait_for=[gate])
    cl.enqueue_fill_buffer(free, x, np.int32(3), 0, 1024).wait()
    cl.enqueue_barrier(free)
    last = cl.enqueue_fill_buffer(free, x, np.int32(1), 0, 4)
    assert last.command_execution_status > DONE
    gate.set_status(DONE)
    free.finish()
    assert contents(x).tolist() == [1] + [6] * 255


def check_own_failed_user_event_cancels_what_waits():
    x, gate = buffer_of(numbers()), cl.UserEvent(context)
    event = twice(queue, (256,), None, x, wait_for=[gate])
    gate.set_status(-1)
    with refused("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        event.wait()
    assert_array_equal(contents(x), numbers())


def check_profiling():
    x = buffer_of(numbers())
    first, second = (twice(queue, (256,), None, x) for _ in range(2))
    queue.finish()
    times = first.profile
    assert times.queued <= times.submit <= times.start < times.end <= second.profile.start
    plain = cl.enqueue_marker(cl.CommandQueue(context))
    plain.wait()
    with refused("PROFILING_INFO_NOT_AVAILABLE"):
        plain.get_profiling_info(cl.profiling_info.END)


def check_what_a_kernel_says_of_itself():
    about, spaces, types = cl.kernel_arg_info, cl.kernel_arg_address_qualifier, cl.kernel_arg_type_qualifier
    assert sorted(program.kernel_names.split(";")) == ["ids", "reverse", "scale", "twice", "values"]
    assert (scale.function_name, scale.num_args) == ("scale", 3)
    found = [values.get_arg_info(index, about.ADDRESS_QUALIFIER) for index in range(4)]
    assert found == [spaces.GLOBAL, spaces.CONSTANT, spaces.GLOBAL, spaces.PRIVATE]
    assert [values.get_arg_info(index, about.TYPE_NAME) for index in (0, 3, 4)] == ["int*", "Step", "int3"]
    assert scale.get_arg_info(0, about.TYPE_QUALIFIER) == types.CONST | types.RESTRICT
    assert reverse.get_arg_info(1, about.TYPE_QUALIFIER) == types.VOLATILE
    assert reverse.get_arg_info(1, about.ADDRESS_QUALIFIER) == spaces.LOCAL
    assert reverse.get_arg_info(1, about.NAME) == "room"
    assert reverse.attributes == "reqd_work_group_size(64,1,1)" or not is_simulated  # PoCL has none
    reverse.set_arg(1, cl.LocalMemory(512))
    group = cl.kernel_work_group_info
    assert reverse.get_work_group_info(group.COMPILE_WORK_GROUP_SIZE, device) == [64, 1, 1]
    assert reverse.get_work_group_info(group.LOCAL_MEM_SIZE, device) == 512


def check_a_binary_keeps_its_options():
    [binary] = built("kernel void put(global int *x) { *x = VALUE; }", "-D VALUE=41").binaries
    again = cl.Program(context, [device], [binary]).build()
    again.put(queue, (1,), None, x := buffer_of(numbers(1)))
    assert contents(x) == [41]


def check_compiling_and_linking():
    header = cl.Program(context, "#pragma once\ntypedef struct { int n; } Box;\nint opened(Box box);")
    main = '#include "box.h"\nkernel void put(global int *x) { Box box = {N}; *x = opened(box); }'
    helper = '#include "box.h"\nint opened(Box box) { return N * box.n; }'
    units = [
        cl.Program(context, text).compile(options=f"-DN={n}", headers=[("box.h", header)])
        for text, n in ((main, 6), (helper, 7))
    ]
    cl.link_program(context, units).put(queue, (1,), None, x := buffer_of(numbers(1)))
    assert contents(x) == [42]
    with refused("COMPILE_PROGRAM_FAILURE"):
        cl.Program(context, "int broken(").compile()


def check_headers_are_found_from_the_working_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("near.h").write_text("#define NEAR 5\n")
        put = built('#include "near.h"\nkernel void put(global int *x) { *x = NEAR; }', "-I .").put
        put(queue, (1,), None, x := buffer_of(numbers(1)))
        os.chdir("/")
    assert contents(x) == [5]


def check_the_build_log():
    broken = cl._cl._Program(context, "kernel void k(global int *x) {\n  *x = missing;\n}")
    with refused("BUILD_PROGRAM_FAILURE"):
        broken._build(b"")
    log = broken.get_build_info(device, cl.program_build_info.LOG)
    assert ":2:8" in log
    assert "missing" in log
    with refused("INVALID_PROGRAM_EXECUTABLE"):
        cl._cl.Kernel(broken, "k")
    with refused("INVALID_BUILD_OPTIONS"):
        built("kernel void k() {}", "-fplugin=x.so")


def check_each_extension_has_its_macro():
    names = set(device.extensions.split()) - {"cl_khr_priority_hints"}  # it adds nothing to the language
    tests = "".join(f"#ifndef {name}\n#error {name}\n#endif\n" for name in names)
    probe = "kernel void k(global int *x, float tiny) { x[0] = 8 * sizeof(x); x[1] = tiny * 0.25f != 0; }"
    x = buffer_of(numbers(2))
    built(tests * is_simulated + probe).k(queue, (1,), None, x, np.float32(2e-38))
    assert contents(x).tolist() == [device.address_bits, device.single_fp_config & cl.device_fp_config.DENORM]


def check_errors_of_memory():
    x, host = buffer_of(numbers()), numbers(300)
    with refused("INVALID_BUFFER_SIZE"):
        cl.Buffer(context, 0, device.max_mem_alloc_size + 1)
    with refused("INVALID_VALUE"):
        cl.Buffer(context, MEMORY.READ_ONLY | MEMORY.WRITE_ONLY, 4)
    with refused("INVALID_HOST_PTR"):
        cl.Buffer(context, MEMORY.COPY_HOST_PTR, 4)
    with refused("INVALID_VALUE"):
        cl.enqueue_copy(queue, host, x)
    with refused("INVALID_OPERATION"):
        cl.enqueue_copy(queue, host, buffer_of(host, MEMORY.HOST_NO_ACCESS))
    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, x, x, byte_count=8, src_offset=0, dst_offset=4)
    with refused("INVALID_VALUE"):
        cl.enqueue_fill_buffer(queue, x, np.int32(0), 2, 8)
    with refused("INVALID_VALUE"):
        x.get_sub_region(1024, 4)
    with refused("MISALIGNED_SUB_BUFFER_OFFSET"):
        x.get_sub_region(4, 4)
    with refused("INVALID_VALUE"):
        buffer_of(host, MEMORY.READ_ONLY).get_sub_region(0, 4, MEMORY.WRITE_ONLY)
    with refused("INVALID_CONTEXT"):
        cl.enqueue_copy(queue, host, cl.Buffer(cl.Context([device]), 0, host.nbytes))


def check_errors_of_launches():
    x, fresh = buffer_of(numbers()), cl.Kernel(program, "scale")
    with refused("INVALID_KERNEL_NAME"):
        cl.Kernel(program, "scales")
    with refused("INVALID_KERNEL_ARGS"):
        cl.enqueue_nd_range_kernel(queue, fresh, (1,), None)
    with refused("INVALID_ARG_INDEX"):
        fresh.set_arg(3, x)
    with refused("INVALID_ARG_SIZE"):
        fresh.set_arg(2, np.float64(1))
    with refused("INVALID_ARG_VALUE"):
        reverse.set_arg(1, x)
    with refused("INVALID_WORK_GROUP_SIZE"):
        twice(queue, (100,), (64,), x)
    with refused("INVALID_WORK_GROUP_SIZE"):
        reverse(queue, (256,), (32,), x, cl.LocalMemory(256))
    with refused("INVALID_WORK_DIMENSION"):
        twice(queue, (1, 1, 1, 1), None, x)
    assert_array_equal(contents(x), numbers())


def check_own_refusals():
    x = buffer_of(numbers())
    with refused("OUT_OF_RESOURCES"):
        reverse(queue, (256,), (64,), x, cl.LocalMemory(device.local_mem_size + 4))
    with refused("INVALID_WORK_ITEM_SIZE"):
        twice(queue, (2048,), (2048,), x)
    with refused("INVALID_BINARY"):
        cl.Program(context, [device], [b"\x7fELF"])
    with refused("LINK_PROGRAM_FAILURE"):
        cl.link_program(context, [cl.Program(context, "void f(void); kernel void k() { f(); }").compile()])
    twice.set_args(x)
    x.release()
    with refused("INVALID_MEM_OBJECT"):
        cl.enqueue_nd_range_kernel(queue, twice, (256,), None)


def check_own_fault_leaves_the_device_usable():
    x = buffer_of(numbers())
    with refused("INVALID_OPERATION"):
        twice(queue, (64,), None, x, global_offset=(256,))
    twice(queue, (256,), None, x)
    assert_array_equal(contents(x), 2 * numbers())


def check_own_callbacks_in_c():
    """Through the system's loader, not pyopencl's."""
    library, word, heard = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p, []
    library.clCreateContext.restype = library.clCreateBuffer.restype = word
    on_error = ctypes.CFUNCTYPE(None, ctypes.c_char_p, word, word, word)(
        lambda text, *rest: heard.append(text)
    )
    on_end = ctypes.CFUNCTYPE(None, word, word)(lambda buffer, data: heard.append(data))
    own = word(library.clCreateContext(None, 1, ctypes.byref(word(device.int_ptr)), on_error, None, None))
    assert not library.clCreateBuffer(own, word(0), word(0), None, None)
    assert b"CL_INVALID_BUFFER_SIZE" in heard.pop()
    buffer = word(library.clCreateBuffer(own, word(0), word(4), None, None))
    for data in (1, 2):
        library.clSetMemObjectDestructorCallback(buffer, on_end, word(data))
    assert library.clReleaseMemObject(buffer) == 0
    assert heard == [2, 1]
    assert library.clReleaseMemObject(buffer) == cl.status_code.INVALID_MEM_OBJECT


run_checks(globals())
