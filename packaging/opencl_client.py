"""An OpenCL program that needs only Python and the system's loader. It prints the sum of a kernel's output.

python opencl_client.py FILE COUNT
"""

import sys
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_ulong, c_void_p, sizeof
from pathlib import Path

_GPU, _WRITE_ONLY = c_ulong(4), c_ulong(2)
library = CDLL("libOpenCL.so.1")


def make(function: str, *arguments: object) -> c_void_p:
    library_function = getattr(library, function)
    library_function.restype = c_void_p
    return c_void_p(library_function(*arguments, None))


def main(path: str, count: int) -> None:
    platform, device, values = c_void_p(), c_void_p(), (c_int * count)()
    size = c_size_t(sizeof(values))
    library.clGetPlatformIDs(1, byref(platform), None)
    library.clGetDeviceIDs(platform, _GPU, 1, byref(device), None)
    context = make("clCreateContext", None, 1, byref(device), None, None)
    queue = make("clCreateCommandQueue", context, device, c_ulong(0))
    program = make("clCreateProgramWithSource", context, 1, byref(c_char_p(Path(path).read_bytes())), None)
    library.clBuildProgram(program, 0, None, None, None, None)
    kernel = make("clCreateKernel", program, b"squares")
    buffer = make("clCreateBuffer", context, _WRITE_ONLY, size, None)
    library.clSetKernelArg(kernel, 0, c_size_t(sizeof(buffer)), byref(buffer))
    library.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t(count)), None, 0, None, None)
    library.clEnqueueReadBuffer(queue, buffer, 1, c_size_t(0), size, values, 0, None, None)
    print(sum(values))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
