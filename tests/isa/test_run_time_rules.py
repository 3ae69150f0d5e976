"""What a chip demands of M0, of WMMA's lanes and of GDS addresses, and what a run says of it."""

import numpy as np
import pytest

import explorer
from explorer.engine import Simulation
from explorer.engine.workload import Dispatch, Pointer, Workload
from explorer.errors import KernelFaultError
from explorer.isa import read_program
from tests.isa.harness import GFX600, GFX908, GFX1100, check, gpu_named, listing_of

LANE = np.arange(64, dtype=np.uint32)


def warnings_of(gpu, code, lanes=64, timed=False):
    program = read_program(listing_of(gpu, code, lanes))
    dispatch = Dispatch(program, (lanes, 1, 1), (lanes, 1, 1), (Pointer(None), Pointer(None)))
    return Simulation(Workload(gpu_named(gpu), {}, (dispatch,)), timed=timed).run().warnings


@pytest.mark.parametrize("gpu", [GFX600, GFX908, GFX1100])
def test_m0_limits_lds_only_before_gfx9(gpu):
    """LLVM's AMDGPUUsage, "M0"."""
    inside = (LANE < 10) | (gpu != GFX600)
    fill, limit, lift = "s_mov_b32 m0, -1\nds_write_b32 v0, v1\n", "s_mov_b32 m0, 40\n", "s_mov_b32 m0, -1\n"
    old, new = LANE + 1, LANE + 100
    cases = {
        f"{fill}{limit}ds_read_b32 v8, v0": old * inside,
        f"{fill}{limit}ds_write_b32 v0, v2\n{lift}ds_read_b32 v8, v0": np.where(inside, new, old),
        f"{fill}{limit}ds_add_rtn_u32 v8, v0, v2\n{lift}ds_read_b32 v9, v0": np.array(
            [old * inside, old + new * inside]
        ),
        f"{fill}{limit}v_mov_b32 v3, 0\nds_read2_b32 v[8:9], v3 offset0:9 offset1:10": np.array(
            [10 + 0 * LANE, 11 * inside[10] + 0 * LANE], np.uint32
        ),
    }
    check(gpu, cases, v0=4 * LANE, v1=old, v2=new, lanes=64)


@pytest.mark.parametrize("timed", [False, True])
def test_a_listing_that_never_sets_m0_is_told(timed):
    code = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0"
    (warning,) = warnings_of(GFX600, code, timed=timed)
    assert "byte 0 of LDS, but M0 is 0" in warning.message
    assert warning.line == 5
    assert not warnings_of(GFX600, "s_mov_b32 m0, 256\n" + code)
    assert not warnings_of(GFX908, code)


def test_an_unbound_descriptor_is_named_unless_it_is_all_zeros():
    code = "s_mov_b64 s[4:5], 0\ns_mov_b64 s[6:7], {}\nbuffer_load_dword v1, off, s[4:7], 0"
    (warning,) = warnings_of(GFX908, code.format(16))
    assert "data format 0" in warning.message
    assert not warnings_of(GFX908, code.format(0))


WMMA = """#include <hip/hip_runtime.h>
typedef _Float16 h16 __attribute__((ext_vector_type(16)));
typedef float sums __attribute__((ext_vector_type(8)));
__global__ void k(h16 *a, h16 *b, sums *out) {
    h16 x = a[threadIdx.x] * (_Float16)2, y = b[threadIdx.x] * (_Float16)2;
    out[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, y, sums(0));
}"""


@pytest.mark.filterwarnings("ignore:.*WMMA")
def test_the_wmma_warning_names_its_line():
    a, b = np.ones((2, 32, 16), np.float16)
    b[21, 15] = 0
    source, out = explorer.Source(WMMA, language="hip"), np.zeros((32, 8), np.float32)
    result = explorer.run(source, gpu=GFX1100, global_size=(32,), local_size=(32,), args=[a, b, out])
    (warning,) = result.warnings
    assert warning.line == 6
    assert "lane 21 of this WMMA's matrix B differs from lane 5" in warning.message


@pytest.mark.parametrize(("lanes", "odd"), [(32, 16), (32, 31), (64, 20), (64, 40), (64, 63)])
@pytest.mark.parametrize(
    ("name", "registers"), [("f32_16x16x16_bf16", 8), ("i32_16x16x16_iu8", 4), ("i32_16x16x16_iu4", 2)]
)
def test_wmma_needs_its_lanes_repeated(lanes, odd, name, registers):
    """RDNA 3's ISA guide: lanes 0-15 of A and B are replicated into 16-31, and in wave64 into 32-63."""
    a, b, d = f"v[8:{7 + registers}]", f"v[16:{15 + registers}]", f"v[32:{31 + 256 // lanes}]"
    fill = "".join(f"v_and_b32 v{register}, 15, v0\n" for register in range(8, 24))
    product = f"v_wmma_{name} {d}, {a}, {b}, {d}"
    assert not warnings_of(GFX1100, fill + product, lanes)
    for matrix, last in (("A", 7 + registers), ("B", 15 + registers)):
        (warning,) = warnings_of(GFX1100, f"{fill}v_writelane_b32 v{last}, -1, {odd}\n{product}", lanes)
        assert f"lane {odd} of this WMMA's matrix {matrix}" in warning.message


def test_wmma_takes_the_upper_lanes_terms_in_another_order():
    """AMD's rocWMMA swaps neighbouring registers of both A and B in the upper lanes."""
    fill = "v_and_b32 v1, 15, v0\n" + "".join(f"v_add_nc_u32 v{at}, {at}, v1\n" for at in range(8, 24))
    swap = "s_mov_b32 exec_lo, 0xffff0000\n{}\ns_mov_b32 exec_lo, -1\n"
    product = "v_wmma_f32_16x16x16_f16 v[32:39], v[8:15], v[16:23], v[32:39]"
    assert not warnings_of(
        GFX1100, fill + swap.format("v_swap_b32 v8, v9\nv_swap_b32 v16, v17") + product, 32
    )
    (warning,) = warnings_of(GFX1100, fill + swap.format("v_swap_b32 v8, v9") + product, 32)
    assert "matrix A" in warning.message


@pytest.mark.parametrize(("gpu", "size"), [(GFX600, 65536), (GFX908, 4096), (GFX1100, 4096)])
def test_the_gds_has_the_published_size(gpu, size):
    """Section "Global Data Share" of each ISA guide."""
    write = "v_mov_b32 v1, {}\nds_write_b32 v1, v0 gds"
    assert not warnings_of(gpu, write.format(size - 4))
    with pytest.raises(KernelFaultError, match=f"byte {size} of the GDS, which has {size} bytes"):
        warnings_of(gpu, write.format(size))
