"""Runs a few lines of r600 assembly, as an edit to a compiled listing.

Each work-item gets its inputs in T2.X, T2.Y and T2.Z, and leaves its results in T3. T0.X is its local id,
and T0.Y and T0.Z belong to the harness. The control flow that a test gives starts at address 2.
"""

import re
from functools import cache

import numpy as np

from explorer.compiler import Source, compile_source, edit_listing
from tests.isa.harness import difference, gpu_named, simulate

CYPRESS, CAYMAN = "hd5870", "hd6970"

_KERNEL = """
.section .AMDGPU.config
.long 166120
.long 256
.text
k:
    ALU 0, @900, KC0[CB0:0-32], KC1[]
    TEX 0 @920
{control}
    MEM_RAT_CACHELESS STORE_RAW T3.XYZW, T0.Z, 1
    CF_END
{clauses}
ALU clause starting at 900:
    MULADD_UINT24 * T0.Y, T1.X, literal.x, T0.X,
64(8.968310e-44), 0(0.000000e+00)
    MULADD_UINT24 * T0.Y, PV.Y, literal.x, KC0[2].Y,
16(2.242078e-44), 0(0.000000e+00)
    LSHR * T0.Z, PV.Y, literal.x,
2(2.802597e-45), 0(0.000000e+00)
    MOV T3.X, 0.0,
    MOV T3.Y, 0.0,
    MOV T3.Z, 0.0,
    MOV * T3.W, 0.0,
Fetch clause starting at 920:
    VTX_READ_128 T2.XYZW, T0.Y, 0, #1
"""


@cache
def _compiled(gpu):
    source = Source("kernel void k(global uint* table, global uint* memory) {}", language="opencl")
    return compile_source(source, gpu_named(gpu).chip.processor)


def listing_of(code, gpu=CYPRESS):
    """`code` is control flow and then its clauses, or else the lines of one ALU clause."""
    if "clause starting" not in code:
        code = f"ALU 0, @100, KC0[CB0:0-32], KC1[]\nALU clause starting at 100:\n{code}"
    control, clauses = re.split(r"(?=(?:ALU|Fetch|GDS) clause starting)", code, maxsplit=1)
    return edit_listing(_compiled(gpu), _KERNEL.format(control=control, clauses=clauses))


def check(code, expected, inputs=(), gpu=CYPRESS, memory=None):
    """`expected` lists T3's channels. KC0[2].Z points at `memory`, which is returned."""
    table = np.zeros((-(-max(map(len, inputs), default=1) // 64) * 64, 4), np.uint32)
    for channel, values in enumerate(inputs):
        table[: len(values), channel] = values.view(np.uint32)
    memory = np.zeros(1, np.uint32) if memory is None else memory
    table, memory = simulate(gpu, listing_of(code, gpu), [table, memory], len(table), 64)
    for channel, values, found in zip("XYZW", expected, table.T, strict=False):
        message = difference(found[None], values, dict(zip("XYZ", inputs, strict=False)))
        assert not message, f"{code}: T3.{channel} {message}"
    return memory
