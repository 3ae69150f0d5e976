"""HIP's half, bfloat16 and complex functions, and conversions with a rounding mode, against NumPy."""

import operator
import re
from fractions import Fraction

import numpy as np
import pytest

import explorer
from explorer.compiler import Source, compile_source

GPUS = ("hd5870", "hd7970", "mi100", "rx7900xtx")
COUNT = 128
HEADERS = "#include <hip/hip_fp16.h>\n#include <hip/hip_bf16.h>\n#include <hip/hip_bfloat16.h>\n"
# Every value of each type, in order, as floats. Rounding is a search among them.
POSITIVE = np.arange(0x8000, dtype=np.uint16)
VALUES = {
    "half": POSITIVE[:0x7C01].view(np.float16).astype(float),
    "bfloat16": (POSITIVE[:0x7F81].astype(np.uint32) << 16).view(np.float32).astype(float),
}
TYPES = {"half": "__half", "bfloat16": "__hip_bfloat16"}
INTEGERS = {"short": np.int16, "ushort": np.uint16, "int": np.int32, "uint": np.uint32}
INTEGERS |= {"ll": np.int64, "ull": np.uint64}
TO_WHOLE = {"rn": np.rint, "rz": np.trunc, "ru": np.ceil, "rd": np.floor}
each_type = pytest.mark.parametrize("kind", VALUES)
each_gpu = pytest.mark.parametrize("gpu", GPUS)


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def choose(exact, below, above, is_below_even, mode):
    """Of a magnitude's two neighbours, the one that the mode takes."""
    size = abs(Fraction(exact))
    if mode == "rn":
        excess = 2 * size - Fraction(below) - Fraction(above)
        return below if excess < 0 or (excess == 0 and is_below_even) else above
    return above if size > below and mode == ("rd" if exact < 0 else "ru") else below


def rounded(values, kind, mode="rn"):
    table = VALUES[kind]

    def one(exact):
        if not np.isfinite(float(exact)):
            return exact
        index = min(np.searchsorted(table, abs(float(exact)), "right") - 1, len(table) - 2)
        index -= float(table[index]) > abs(exact)  # a long integer rounds on its way to a float
        below, above = float(table[index]), min(float(table[index + 1]), 2 * table[-2] - table[-3])
        size = choose(exact, below, float(above), index % 2 == 0, mode)
        return np.copysign(np.inf if size > table[-2] else size, float(exact))

    return np.array([one(each) for each in np.asarray(values).tolist()])


def operands(kind):
    """Three rows of moderate values, with ties, equal pairs and the special values at the front."""
    random = np.random.default_rng(3)
    rows = random.normal(size=(3, COUNT)) * 2.0 ** random.integers(-4, 6, (3, COUNT))
    rows[:, :12] = [
        [2048, 256, np.nan, 1, np.nan, np.inf, -np.inf, 0.5, 2.5, -1.5, 65504, 3],
        [1, 1, 1, np.nan, np.nan, np.inf, 2, 0.5, 2.5, 0, 65504, 683],
        [1, 1, 1, 1, 1, 1, 1, 0.25, -9, 1, 1, 2**-24],  # the last is lost unless an FMA rounds only once
    ]
    return [rounded(row, kind) for row in rows]


def evaluate(gpu, cases, setup, data, result="float", head=HEADERS):
    """The row of each expression. The setup reads `in`, at `i`."""
    c_names = {"float32": "float", "float64": "double", "int64": "long long"}
    stores = "\n".join(f"out[{row * COUNT} + i] = ({result})({case});" for row, case in enumerate(cases))
    text = f"""{head}
    __global__ void k(const {c_names[data.dtype.name]} *in, {result} *out) {{
        int i = threadIdx.x; {setup}
        {stores}
    }}"""
    out = np.zeros((len(cases), COUNT), {name: dtype for dtype, name in c_names.items()}[result])
    launch = {"global_size": COUNT, "local_size": COUNT, "mode": "functional"}
    return explorer.run(Source(text, "hip"), gpu, args=[data, out], **launch).outputs["out"]


def check(gpu, cases, *more, **named):
    for row, (case, expected) in zip(evaluate(gpu, cases, *more, **named), cases.items(), strict=True):
        np.testing.assert_array_equal(row, expected, case)


def small_setup(kind):
    """The pairs hold (a, b), (b, c) and (c, a)."""
    return f"""using S = {TYPES[kind]}; using P = {TYPES[kind]}2;
        S a = in[i], b = in[i + {COUNT}], c = in[i + {2 * COUNT}], s; P p{{a, b}}, q{{b, c}}, r{{c, a}}, t;"""


def check_small(gpu, kind, cases, head=HEADERS):
    check(gpu, cases, small_setup(kind), np.float32(operands(kind)), head=head)


@each_gpu
@each_type
def test_every_operation_rounds(gpu, kind):
    a, b, c = operands(kind)

    def r(values):
        return rounded(values, kind)

    def fma(x, y, z):  # ROCm takes a bfloat16's through a float
        return r(x * y + z if kind == "half" else np.float32(x * y + z))

    def saturated(values):
        return np.fmin(np.fmax(values, 0), 1)

    cases = {
        "a + b - a": r(r(a + b) - a),
        "a * b * c": r(r(a * b) * c),
        "(s = a, s += b, s -= a, s)": r(r(a + b) - a),
        "(s = a, s++, --s, s)": r(r(a + 1) - 1),
        "S(i + 2000)": r(np.arange(COUNT) + 2000),
        "__hadd(__hmul_rn(a, c), b)": r(r(a * c) + b),
        "__hsub_rn(__hadd_rn(a, c), a)": r(r(a + c) - a),
        "__hdiv(a, b)": r(a / b),
        "__h2div(p, q).y": r(b / c),
        "(p + q - p).y": r(r(b + c) - b),
        "(t = p, t /= q, ++t, -t).x": -r(r(a / b) + 1),
        "__hfma(a, b, c)": fma(a, b, c),
        "__hfma2(p, q, r).y": fma(b, c, a),
        "__hfma_sat(a, b, c)": saturated(fma(a, b, c)),
        "__hfma2_sat(p, q, r).y": saturated(fma(b, c, a)),
        "__hfma2_relu(p, q, r).x": np.maximum(fma(a, b, c), 0),
        "__hcmadd(p, q, r).x": fma(-b, c, fma(a, b, c)),
        "__hcmadd(p, q, r).y": fma(b, b, fma(a, c, a)),
        "__hneg2(p).y": -b,
        "__habs2(p).x": abs(a),
        "__hmax2(p, q).x": np.fmax(a, b),
        "__hmin(a, b)": np.fmin(a, b),
        "__hmax_nan(a, b)": np.maximum(a, b),
        "__hmin2_nan(p, q).x": np.minimum(a, b),
    }
    for name in ("add", "sub", "mul"):
        operation = getattr(operator, name)
        cases[f"__h{name}(a, b)"] = r(operation(a, b))
        cases[f"__h{name}2(p, q).y"] = r(operation(b, c))
        cases[f"__h{name}2_sat(p, q).x"] = saturated(r(operation(a, b)))
    check_small(gpu, kind, cases)


@each_gpu
@each_type
def test_comparisons(gpu, kind):
    a, b, c = operands(kind)
    cases = {"__hisnan2(p).y": np.isnan(b), "__hisinf2(p).x": np.isinf(a), "p != q": (a != b) | (b != c)}
    cases |= {"p < q": (a < b) & (b < c), "a >= b": a >= b}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        for u in ("", "u"):
            low, high = (
                getattr(operator, name)(x, y) | (bool(u) & (np.isnan(x) | np.isnan(y)))
                for x, y in ((a, b), (b, c))
            )
            cases[f"__h{name}{u}(a, b) + 2 * __hb{name}{u}2(p, q)"] = low + 2 * (low & high)
            cases[f"__h{name}{u}2(p, q).y"] = high
            cases[f"__h{name}{u}2_mask(p, q) >> 15 & 3"] = low + 2 * high
    check_small(gpu, kind, cases)


@each_type
def test_cudas_own_meanings(kind):
    a, b, _ = operands(kind)
    cases = {"__hne(a, b)": (a < b) | (a > b), "__hisinf(a)": np.where(np.isinf(a), np.sign(a), 0)}
    cases["CUDART_MAX_NORMAL_" + {"half": "FP16", "bfloat16": "BF16"}[kind]] = VALUES[kind][-2]
    cases["__half(__half_raw{0x4000})"] = 2
    cases["__half2_raw(__floats2half2_rn(1, 2)).y"] = 0x4000
    head = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
    setup = small_setup(kind).replace("__hip_", "__nv_")
    check("mi100", cases, setup, np.float32(operands(kind)), head=head)


@pytest.mark.parametrize("gpu", ["hd5870", "rx7900xtx"])
@each_type
def test_pairs_and_bits(gpu, kind):
    a, b, c = operands(kind)
    one = {"half": 0x3C00, "bfloat16": 0x3F80}[kind]
    cases = {
        f"__low2{kind}(p)": a,
        f"__high2{kind}(p)": b,
        f"__high2float(__low2{kind}2(p))": a,
        f"__low2float(__high2{kind}2(p))": b,
        f"__lows2{kind}2(p, r).y": c,
        f"__highs2{kind}2(q, r).x": c,
        "__lowhigh2highlow(p).x": b,
        f"__{kind}2{kind}2(c).y": c,
        f"__halves2{kind}2(a, c).y": c,
        f"make_{kind}2(a, c).x": a,
        f"__{kind}22float2(q).y": c,
        f"__float22{kind}2_rn(make_float2(0, i + 0.1f)).y": rounded(np.arange(COUNT) + 0.1, kind),
        f"__floats2{kind}2_rn(2, 3).x + __float2{kind}2_rn(4).y": 6,
        f"__{kind}_as_ushort(S(1)) + __{kind}_as_short(S(-1))": 2 * one - 0x8000,
        f"__ushort_as_{kind}({one}) - __short_as_{kind}({one - 0x8000})": 2,
        f"{TYPES[kind]}_raw(S(1.0f)).x": one,
        f"S({TYPES[kind]}_raw(a))": a,
        f"P({TYPES[kind]}2_raw(q)).y": c,
        "__shfl_xor(q, 1).y": c[np.arange(COUNT) ^ 1],
        "__shfl_sync(~0ull, a, 0, 4)": a[np.arange(COUNT) & ~3],
        "__ldg(&p).y": b,
        "a * 0.5f": a / 2,
    }
    check_small(gpu, kind, cases)


@pytest.mark.parametrize("gpu", ["hd5870", "mi100"])
@each_type
def test_math(gpu, kind):
    references = {name: getattr(np, name) for name in "sqrt sin cos tanh exp exp2 log log2 log10".split()}  # noqa: SIM905
    references |= {"ceil": np.ceil, "floor": np.floor, "rint": np.rint, "trunc": np.trunc}
    references |= {"rcp": lambda x: 1 / x, "rsqrt": lambda x: x**-0.5, "exp10": lambda x: 10**x}
    data = rounded(np.linspace(0.1, 4, 3 * COUNT), kind)
    cases = [f"h2{name}(r).y" for name in references]
    rows = evaluate(gpu, cases, small_setup(kind), np.float32(data[::-1]))
    for row, (name, reference) in zip(rows, references.items(), strict=True):
        np.testing.assert_array_equal(row, rounded(reference(data[::-1][:COUNT]), kind), name)


@each_gpu
@each_type
def test_floats_narrow_in_each_mode(gpu, kind):
    x = np.random.default_rng(4).normal(size=COUNT) * 2.0 ** np.linspace(-28, 18, COUNT)
    x[:10] = [2051, -2051, 2049, 257, 65519, 65520, -1e9, np.inf, np.nan, 3.4e38]
    x = np.float32(x)
    cases = {f"__float2{kind}_{mode}(in[i])": rounded(x, kind, mode) for mode in TO_WHOLE}
    check(gpu, cases, "", x)


def long_integers():
    random = np.random.default_rng(5)
    values = random.integers(-(2**63), 2**63, COUNT) >> (np.arange(COUNT) % 64)
    values[:8] = [0, -1, 2049, 2**24 + 1, 2**30 + 2**22 + 1, -(2**63), 2**63 - 1, -(2**31)]
    return values


@each_gpu
@each_type
def test_integers_narrow_in_each_mode(gpu, kind):
    x = long_integers()
    cases = {
        f"__{name}2{kind}_{mode}(in[i])": rounded(x.astype(dtype), kind, mode)
        for name, dtype in INTEGERS.items()
        for mode in TO_WHOLE
    }
    check(gpu, cases, "", x)


@pytest.mark.parametrize("gpu", ["hd7970", "mi100"])
@each_type
def test_small_floats_become_integers_in_each_mode(gpu, kind):
    a = operands(kind)[0]
    cases = {}
    for name, dtype in INTEGERS.items():
        limits = np.iinfo(dtype)
        for mode, whole in TO_WHOLE.items():
            clamped = [int(min(max(x, limits.min), limits.max)) for x in np.nan_to_num(whole(a)).tolist()]
            cases[f"__{kind}2{name}_{mode}(a)"] = np.array(clamped, dtype).astype(np.int64)
    check(gpu, cases, small_setup(kind), np.float32(operands(kind)), "long long")


def directed(exact, dtype, mode):
    below = dtype(abs(exact))
    below = np.nextafter(below, dtype(0)) if float(below) > abs(exact) else below
    above, is_even = np.nextafter(below, dtype(np.inf)), below.tobytes()[0] % 2 == 0
    return np.copysign(choose(exact, float(below), float(above), is_even, mode), float(exact))


@pytest.mark.parametrize("gpu", GPUS[1:])
def test_conversions_to_float_and_double_in_each_mode(gpu):
    x = long_integers()
    cases = {}
    for mode in TO_WHOLE:
        for name in ("int", "uint", "ll", "ull"):
            for real, dtype in (("float", np.float32), ("double", np.float64)):
                values = x.astype(INTEGERS[name]).tolist()
                cases[f"__{name}2{real}_{mode}(in[i])"] = [directed(each, dtype, mode) for each in values]
        cases[f"__double2float_{mode}(in[i])"] = [directed(float(each), np.float32, mode) for each in x]
    cases["float(__double2bfloat16(in[i]))"] = rounded(x.astype(float), "bfloat16")
    check(gpu, cases, "", x, "double")


@pytest.mark.parametrize("gpu", GPUS[1:])
def test_the_compilers_own_bfloat16_rounds(gpu):
    a, b, _ = operands("bfloat16")
    cases = {"a + b - a": rounded(rounded(a + b, "bfloat16") - a, "bfloat16")}
    cases["__bf16(i + 250) * __bf16(3)"] = rounded(
        rounded(np.arange(COUNT) + 250, "bfloat16") * 3, "bfloat16"
    )
    cases["(Two{a, b} * Two{b, b}).x"] = rounded(a * b, "bfloat16")
    cases["__bf16(i + 0.1f)"] = rounded(np.arange(COUNT) + 0.1, "bfloat16")
    setup = f"__bf16 a = in[i], b = in[i + {COUNT}]; typedef __bf16 Two __attribute__((ext_vector_type(2)));"
    check(gpu, cases, setup, np.float32(operands("bfloat16")), head="")


def test_hips_older_bfloat16_and_the_mixed_dot():
    x = np.float32(np.linspace(-3, 300, COUNT))
    near = rounded(x, "bfloat16")
    cases = {
        "a": near,
        "hip_bfloat16(in[i], hip_bfloat16::truncate)": rounded(x, "bfloat16", "rz"),
        "hip_bfloat16::round_to_bfloat16(in[i]).data": np.float32(near).view(np.uint32) >> 16,
        "__bfloat162float(a = __float2bfloat16(in[i]))": near,
        "(a *= a, -a)": -rounded(near * near, "bfloat16"),
        "amd_mixed_dot(half2(i, 2), half2(3, 4), 0.5f, false)": np.arange(COUNT) * 3 + 8.5,
        "amd_mixed_dot(half2(i, 2), half2(3, -4), 0.5f, true)": np.clip(np.arange(COUNT) * 3 - 7.5, 0, 1),
    }
    for gpu in GPUS:
        check(gpu, cases, "hip_bfloat16 a(in[i]);", x)


@pytest.mark.parametrize("gpu", GPUS[1:])
@each_type
@pytest.mark.filterwarnings("error")  # none of this is a race
def test_atomics_and_volatile_shared_memory(gpu, kind):
    setup = f"""{small_setup(kind)}
        __shared__ S sums[2]; __shared__ P pair; __shared__ volatile S kept[{COUNT}];
        if (i == 0) sums[0] = sums[1] = 0, pair = P(0, 0);
        kept[i] = a;
        __syncthreads();
        atomicAdd(&sums[i & 1], S(1 + i % 2)); atomicAdd(&pair, P(1, -1)); unsafeAtomicAdd(&pair, P(1, 0));
        __syncthreads();
        s = kept[i ^ 1];"""
    cases = {"sums[0]": 64, "sums[1]": 128, "pair.x": 256, "pair.y": -128}
    cases["s"] = operands(kind)[0][np.arange(COUNT) ^ 1]
    check(gpu, cases, setup, np.float32(operands(kind)))


@pytest.mark.parametrize("processor", ["gfx908", "gfx1100"])
def test_pairs_of_halves_use_packed_instructions(processor):
    text = HEADERS + "__global__ void k(half2 *p) { p[threadIdx.x] = __hfma2(p[1], p[2], p[3] + p[4]); }"
    listing = compile_source(Source(text), processor).text
    assert re.findall(r"v_\w+_f16", listing) == ["v_pk_add_f16", "v_pk_fma_f16"]


@pytest.mark.parametrize(("prefix", "header"), [("hip", "hip/hip_complex.h"), ("cu", "cuComplex.h")])
@pytest.mark.parametrize(("gpu", "kind"), [("hd5870", "Float"), ("mi100", "Float"), ("rx7900xtx", "Double")])
def test_complex_numbers(gpu, kind, prefix, header):
    real, f, other = ("float", "f", "Double") if kind == "Float" else ("double", "", "Float")
    parts = np.random.default_rng(6).normal(size=(4, COUNT)).astype(np.float32 if f else np.float64)
    p, q = parts[0] + 1j * parts[1], parts[2] + 1j * parts[3]
    results = {"Cadd(p, q)": p + q, "Csub(p, q)": p - q, "Cmul(p, q)": p * q, "Cdiv(p, q)": p / q}
    results |= {"Cfma(p, q, p)": p * q + p, "Conj(p)": p.conj()}
    cases = {f"{prefix}Cabs{f}(p)": abs(p)}
    for call, value in results.items():
        call = prefix + call.replace("(", f"{f}(")
        cases |= {f"{prefix}Creal{f}({call})": value.real, f"{prefix}Cimag{f}({call})": value.imag}
    if prefix == "hip":
        cases[f"hipCsqabs{f}(p)"] = abs(p) ** 2
    else:
        cases[f"cuCdiv{f}(p * 1e30f, q * 1e30f).x"] = (p / q).real
    if gpu != "hd5870":
        cases[f"{prefix}Complex{other}To{kind}({prefix}Complex{kind}To{other}(q)).y"] = np.float32(q.imag)
    setup = f"""{prefix}{kind}Complex p = make_{prefix}{kind}Complex(in[i], in[i + {COUNT}]),
        q = {{in[i + {2 * COUNT}], in[i + {3 * COUNT}]}};"""
    rows = evaluate(gpu, cases, setup, parts, real, f"#include <{header}>")
    tolerance = 4e-6 if f else 1e-14
    for row, (case, expected) in zip(rows, cases.items(), strict=True):
        np.testing.assert_allclose(row, expected, tolerance, tolerance, err_msg=case)


def test_optional_headers_withstand_the_users_macros_and_functions():
    text = f"""{HEADERS}#include <hip/hip_cooperative_groups.h>\n#include <hip/hip_complex.h>
    __device__ half __hmax(half x, half y) {{ return N; }}
    __device__ unsigned __lanemask_gt() {{ return 2; }}
    __global__ void k(T *p) {{ *p = __hmax(half(1), half(2)) * __lanemask_gt(); }}"""
    assert "0x1234" in compile_source(Source(text), "gfx908", ["-DN=0x91A", "-DT=int", "-DM=1", "-DK=1"]).text


def test_the_operators_leave_enums_and_the_standard_headers_alone():
    text = f"""{HEADERS}#include <algorithm>\n#include <complex>
    enum {{ SIZE = 0x91A }};
    __global__ void k(int *p) {{ *p = 2 * SIZE + (SIZE < 1.5f) + (-SIZE == SIZE); }}"""
    assert "0x1234" in compile_source(Source(text), "gfx908").text
