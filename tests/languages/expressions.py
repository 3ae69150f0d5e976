"""Evaluates many expressions in one kernel, as a compile costs far more than a run."""

import re
from dataclasses import dataclass

import numpy as np

from tests.languages.devices import Launch

INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
DTYPES = dict(zip(INTEGERS, ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), strict=True))
DTYPES |= {"half": "f2", "float": "f4", "double": "f8"}
GROUP = 64


def layout(type_name):
    """The scalars' dtype, the lanes, and the lanes that a value takes up in memory."""
    scalar, lanes = re.fullmatch(r"([a-z]+)(\d*)", type_name).groups()
    lanes = int(lanes or 1)
    return np.dtype(DTYPES[scalar]), lanes, 4 if lanes == 3 else lanes


def edge_values(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        wholes = [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) if bits < limits.maxexp]
        magnitudes = [0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 127.5, 255.5, limits.tiny, limits.max, np.inf, *wholes]
        return np.array([np.nan, *magnitudes, *(-np.array(magnitudes))], dtype)
    near_powers = [sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 24, 31, 32, 53, 63)
                   for step in (-1, 0, 1) for sign in (1, -1)]  # fmt: skip
    return np.unique(np.array([value % 2**64 for value in near_powers], "u8").astype(dtype))


def mixed_values(type_name, rng, count=2 * GROUP):
    """Edge values, and random ones of every size, as (count, lanes)."""
    dtype, lanes, _ = layout(type_name)
    size = count * lanes
    if dtype.kind == "f":
        largest = min(66, np.finfo(dtype).maxexp - 3)
        values = (rng.uniform(-2, 2, size) * 2.0 ** rng.integers(-3, largest, size)).astype(dtype)
    else:
        bits = rng.integers(0, 2**64, size, "u8").astype(dtype)
        values = bits >> rng.choice([0, 0, *range(0, 8 * dtype.itemsize, 3)], size).astype(dtype)
    values[: size // 2] = np.resize(rng.permutation(edge_values(dtype)), size // 2)
    return values.reshape(count, lanes)


@dataclass
class Case:
    """`expression` uses x, y and z, which `inputs` gives as (type, array of (count, lanes))."""

    result: str
    expression: str
    inputs: list

    @classmethod
    def mixed(cls, result, expression, *types, rng):
        return cls(result, expression, [(name, mixed_values(name, rng)) for name in types])

    @property
    def label(self):
        return f"{self.result} {self.expression} of {', '.join(name for name, _ in self.inputs)}"


class Batch:
    """Each row of work-groups evaluates one case. All cases have the same number of values."""

    def __init__(self, cases, preamble=""):
        self.cases = cases
        self.count = len(cases[0].inputs[0][1])
        memory, self._places, size, arms = bytearray(), [], 0, []
        for row, case in enumerate(cases):
            loads = ""
            for name, (type_name, values) in zip("xyz", case.inputs, strict=False):
                dtype, lanes, stride = layout(type_name)
                loads += f"{type_name} {name} = ((global const {type_name} *)(in + {len(memory)}))[i]; "
                padded = np.zeros((self.count, stride), dtype)
                padded[:, :lanes] = values.reshape(self.count, lanes)
                memory += padded.tobytes()
            dtype, _, stride = layout(case.result)
            store = f"((global {case.result} *)(out + {size}))[i] = {case.expression};"
            arms.append(f"case {row}: {{ {loads}{store} break; }}")
            self._places.append(size)
            size += self.count * stride * dtype.itemsize
        text = "\n".join(
            [
                preamble,
                "kernel void test(global const uchar *in, global uchar *out) {",
                "uint i = get_global_id(0);",
                "switch (get_group_id(1)) {",
                *arms,
                "}}",
            ]
        )
        args = [np.frombuffer(memory, "u1"), np.full(size, 0xA5, "u1")]
        self.launch = Launch(text, args, (self.count, len(cases)), (GROUP, 1))

    def _results(self, outputs):
        for case, place in zip(self.cases, self._places, strict=True):
            dtype, lanes, stride = layout(case.result)
            yield np.frombuffer(outputs[1], dtype, self.count * stride, place).reshape(-1, stride)[:, :lanes]

    def on(self, gpu, *options):
        return list(self._results(self.launch.on(gpu, *options)))

    def on_pocl(self):
        return list(self._results(self.launch.expected))

    def differences(self, results, expected):
        """A line for each case in which some value differs. NaNs are alike; the two zeros are not."""
        lines = []
        for case, got, wanted in zip(self.cases, results, expected, strict=True):
            wanted = np.asarray(wanted).reshape(got.shape).astype(got.dtype)
            same = ((got == wanted) & (np.signbit(got) == np.signbit(wanted))) | (
                (got != got) & (wanted != wanted)
            )
            if not same.all():
                first = np.flatnonzero(~same.all(axis=1))[0]
                inputs = [values[first].tolist() for _, values in case.inputs]
                lines.append(
                    f"{case.label}: {inputs} gave {got[first].tolist()}, not {wanted[first].tolist()}"
                )
        return lines
