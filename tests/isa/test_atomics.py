"""Every atomic in 32 and 64 bits, against the pseudo-code of AMD's guides."""

import operator

import numpy as np
import pytest

from tests.isa.harness import GFX600, GFX908, GFX1030, GFX1100, check, run
from tests.isa.values import F16, F32, F64, I32, I64, U32, U64, combinations, exact, floats, halves, integers

# By the name in memory instructions: that in LDS ones, whether it is signed, and the new value.
UPDATES = {
    "swap": ("wrxchg_b", False, lambda old, data: data),
    "add": ("add_u", False, operator.add),
    "sub": ("sub_u", False, operator.sub),
    "smin": ("min_i", True, min),
    "umin": ("min_u", False, min),
    "smax": ("max_i", True, max),
    "umax": ("max_u", False, max),
    "and": ("and_b", False, operator.and_),
    "or": ("or_b", False, operator.or_),
    "xor": ("xor_b", False, operator.xor),
    "inc": ("inc_u", False, lambda old, data: 0 if old >= data else old + 1),
    "dec": ("dec_u", False, lambda old, data: data if old == 0 or old > data else old - 1),
}


class Cells:
    """Each lane has its own 8 bytes, at v0. The old value is in v2, the data in v4, and more after it."""

    def __init__(self, old, data, more):
        self.bits = 8 * old.itemsize
        self.old, self.data, self.more, self.width = old, data, more, old.itemsize // 4
        self.setup = {
            "v0": 8 * np.arange(len(old), dtype=U32),
            "v2": old,
            "v4": data,
            f"v{4 + self.width}": more,
        }
        self.setup["memory"] = np.zeros(len(old) + 64, U64)

    def at(self, first, values=1):
        return f"v[{first}:{first + values * self.width - 1}]"

    def updated(self, is_signed, update):
        view = (I32, I64)[self.bits == 64] if is_signed else self.old.dtype
        return exact(update, self.old.dtype, self.old.view(view), self.data.view(view))

    def in_memory(self, family, name, new, values=1):
        """A case that checks the value returned, in v8, and the one left, in v12."""
        place, size = "v0, s[84:87], 0 offen", "dwordx2" if self.bits == 64 else "dword"
        copy = "".join(f"v_mov_b32 v{8 + n}, v{4 + n}\n" for n in range(values * self.width))
        atomic = {
            "buffer": f"{copy}buffer_atomic_{name} {self.at(8, values)}, {place} glc",
            "global": f"global_atomic_{name} {self.at(8)}, v0, {self.at(4, values)}, s[88:89] glc",
            "flat": f"v_add_co_u32 v14, vcc, s88, v0\nv_mov_b32 v15, s89\n"
            f"flat_atomic_{name} {self.at(8)}, v[14:15], {self.at(4, values)} glc",
        }[family]
        code = (
            f"buffer_store_{size} {self.at(2)}, {place}\n{atomic}\nbuffer_load_{size} {self.at(12)}, {place}"
        )
        return {code: {"v8": self.old, "v12": new}}

    def in_lds(self, name, new, values=1):
        """The form that returns a value, and the one that does not."""
        operation, kind = name.split("_")
        data = ", ".join(self.at(4 + n * self.width) for n in range(values))
        code = f"ds_write_b{self.bits} v0, {self.at(2)}\n{{}}\nds_read_b{self.bits} {self.at(12)}, v0"
        cases = {
            code.format(f"ds_{operation}_rtn_{kind}{self.bits} {self.at(8)}, v0, {data}"): {
                "v8": self.old,
                "v12": new,
            }
        }
        if operation not in ("wrxchg", "wrap"):
            cases[code.format(f"ds_{name}{self.bits} v0, {data}")] = {"v12": new}
        return cases


def integer_cells(word):
    old, data = combinations(integers(word), integers(word))
    return Cells(old, data, np.where(np.arange(len(old)) % 3, old, old ^ word(1 << 8 * old.itemsize - 1)))


def float_cells(dtype):
    old, data = combinations(*[np.array([-np.inf, -2.5, -0.0, 1e-3, 3, np.nan], dtype)] * 2)
    return Cells(old, data, np.where(np.arange(len(old)) % 3, -old, old))


@pytest.mark.parametrize("word", [U32, U64])
@pytest.mark.parametrize(
    ("gpu", "family"), [(GFX600, "buffer"), (GFX908, "flat"), (GFX908, "global"), (GFX1100, "global")]
)
def test_integer_atomics_in_memory(gpu, family, word):
    cells, suffix = integer_cells(word), "_x2" * (word == U64)
    cases = cells.in_memory(
        family, "cmpswap" + suffix, np.where(cells.old == cells.more, cells.data, cells.old), 2
    )
    for name, (_, is_signed, update) in UPDATES.items():
        cases |= cells.in_memory(family, name + suffix, cells.updated(is_signed, update))
    check(gpu, cases, **cells.setup)


@pytest.mark.parametrize("word", [U32, U64])
@pytest.mark.parametrize("gpu", [GFX600, GFX1100])
def test_integer_atomics_in_lds(gpu, word):
    cells = integer_cells(word)
    old, data, more = cells.old, cells.data, cells.more
    cases = cells.in_lds("rsub_u", data - old) | cells.in_lds("mskor_b", old & ~data | more, 2)
    if gpu == GFX1100:
        cases |= cells.in_lds("cmpstore_b", np.where(old == more, data, old), 2)
    else:
        cases |= cells.in_lds("cmpst_b", np.where(old == data, more, old), 2)
    for name, is_signed, update in UPDATES.values():
        cases |= cells.in_lds(name, cells.updated(is_signed, update))
    check(gpu, cases, **cells.setup)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_float_atomics(dtype):
    cells, suffix = float_cells(dtype), "_x2" * (dtype == F64)
    old, data = cells.old, cells.data
    cases = cells.in_lds("add_f", old + data) if dtype == F32 else {}
    for name, new in (("min", np.fmin(old, data)), ("max", np.fmax(old, data))):
        cases |= cells.in_memory("global", f"f{name}{suffix}", new) | cells.in_lds(f"{name}_f", new)
    check(GFX1030, cases, **cells.setup)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_float_compare_and_swap_compares_values(dtype):
    """So -0 matches +0, and a NaN does not match itself."""
    cells = float_cells(dtype)
    old, data, more = cells.old, cells.data, cells.more
    cases = cells.in_memory(
        "global", "fcmpswap" + "_x2" * (dtype == F64), np.where(old == more, data, old), 2
    )
    check(GFX1030, cases | cells.in_lds("cmpst_f", np.where(old == data, more, old), 2), **cells.setup)


def test_subtractions_that_stay_above_zero():
    cells = integer_cells(U32)
    old, data = cells.old, cells.data
    cases = cells.in_memory("global", "csub_u32", old - np.minimum(old, data))
    cases |= cells.in_lds("wrap_b", np.where(old >= data, old - data, old + cells.more), 2)
    check(GFX1100, cases, **cells.setup)


def test_packed_half_sums():
    a, b = combinations(floats(F16)[:8], floats(F16)[[1, 3, 4, 5, 6, 7, 10, 14]])
    cases = {"global_atomic_pk_add_f16 v0, v1, s[88:89]": {}}
    memory = check(GFX908, cases, v0=4 * np.arange(64, dtype=U32), v1=halves(b, -a), memory=halves(a, b))
    np.testing.assert_array_equal(memory, halves(a + b, b - a))


def test_gds_is_shared_by_every_group():
    lane = np.arange(128, dtype=U32)
    cases = {
        "s_mov_b32 m0, 16\nds_append v8 gds": lane // 64 * 64,
        "s_mov_b32 m0, 0x1000\nv_mov_b32 v1, 1\nds_add_rtn_u32 v8, v0, v1 offset:32 gds": lane // 64,
    }
    found, _ = run(GFX908, dict.fromkeys(cases, ("v8",)), v0=lane % 64 * 4)
    for registers, expected in zip(found, cases.values(), strict=True):
        np.testing.assert_array_equal(np.sort(registers["v8"]), expected)


def test_float_sums_in_memory():
    cells = float_cells(F32)
    check(GFX1100, cells.in_memory("global", "add_f32", cells.old + cells.data), **cells.setup)


def test_lanes_on_one_address_each_take_a_turn():
    lane = np.arange(64, dtype=U32)
    cases = {
        "global_atomic_add v8, v1, v0, s[88:89] glc": lane.cumsum(dtype=U32) - lane,
        "global_atomic_umax v1, v0, s[88:89] offset:4": {},
    }
    assert list(check(GFX908, cases, v0=lane, v1=lane * 0, memory=np.zeros(2, U32))) == [lane.sum(), 63]
