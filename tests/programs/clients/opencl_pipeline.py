"""Chunks go up, are worked on and come back. Prints the nanoseconds that each arrangement of queues takes."""

import ctypes
import json
import sys

import numpy as np
import pyopencl as cl

source, chunks, items = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
context = cl.create_some_context(interactive=False)
append = cl.Program(context, source).build().append
given = np.arange(chunks * items, dtype=np.uint32).reshape(chunks, items)
buffers = [cl.Buffer(context, 0, 4 * items) for _ in given]
properties = cl.command_queue_properties


def pipeline(up, work, down):
    back, events = np.zeros_like(given), []
    for chunk, buffer, result in zip(given, buffers, back, strict=True):
        events.append(cl.enqueue_copy(up, buffer, chunk, is_blocking=False))
        numbers = np.uint32(7), np.int32(1)
        events.append(append(work, (items,), (256,), buffer, *numbers, wait_for=events[-1:]))
        events.append(cl.enqueue_copy(down, result, buffer, is_blocking=False, wait_for=events[-1:]))
    cl.enqueue_marker(down).wait()
    assert np.array_equal(back, 10 * given + 7)
    for earlier, later in zip(events[::3] + events[1::3], events[1::3] + events[2::3], strict=True):
        assert later.profile.queued <= earlier.profile.start < earlier.profile.end <= later.profile.start
    return max(each.profile.end for each in events) - events[0].profile.queued


def queue(flags=0):
    return cl.CommandQueue(context, properties=properties.PROFILING_ENABLE | flags)


def time_against_a_usual_queue(priority):
    """Of two kernels that each fill the GPU. pyopencl takes no list of properties on OpenCL 1.2."""
    create = ctypes.CDLL("libOpenCL.so.1").clCreateCommandQueueWithProperties
    create.restype, handles = (
        ctypes.c_void_p,
        map(ctypes.c_void_p, (context.int_ptr, context.devices[0].int_ptr)),
    )
    listed = (ctypes.c_uint64 * 5)(0x1093, properties.PROFILING_ENABLE, 0x1096, priority, 0)
    queues = queue(), cl.CommandQueue.from_int_ptr(create(*handles, listed, None))
    numbers = np.uint32(7), np.int32(100)
    usual, urgent = (
        append(each, (items,), (256,), buffer, *numbers)
        for each, buffer in zip(queues, buffers, strict=False)
    )
    cl.wait_for_events([usual, urgent])
    return (urgent.profile.end - urgent.profile.queued) / (usual.profile.end - usual.profile.queued)


times = {
    "serial": pipeline(*[queue()] * 3),
    "pipeline": pipeline(queue(), queue(), queue()),
    "out_of_order": pipeline(*[queue(properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)] * 3),
    "high_priority": time_against_a_usual_queue(1),
}
print(json.dumps(times))
