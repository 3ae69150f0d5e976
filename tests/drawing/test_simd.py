"""The pictures of one SIMD say what the manuals, the kernel and the run's own trace say."""

from functools import cache, partial
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import explorer
from explorer.cli import main
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.moment import Moment
from explorer.drawing.palette import DARK, Unit
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Box, Text
from explorer.drawing.sheet import slide
from explorer.drawing.simd.bundles import Bundles, bundle_grid
from explorer.drawing.simd.flights import UNKNOWN, Pipeline
from explorer.drawing.simd.masks import WaveLife, mask_history, most_divergent
from explorer.drawing.simd.stages import draw_stages
from explorer.drawing.simd.tiles import Pick, matrix_tiles, tiles_of
from explorer.drawing.simd.wording import operations
from explorer.engine import Simulation
from explorer.engine.causes import Cause
from explorer.hardware import MAIN_GPUS
from explorer.isa.kinds import Kind

TEXT = """
kernel void diverge(global float *out) {
    float x = out[get_global_id(0)];
    if (get_local_id(0) % 4 == 1)
        _Pragma("nounroll") for (int n = 0; n < 40; n++) x = x * x + 0.3f;
    out[get_global_id(0)] = x;
}
kernel void pairs(global float *out) {
    int i = get_global_id(0);
    float x = out[i], y = out[i ^ 1];
    for (int n = 0; n < 20; n++) { x = x * x + x; y = y * y + y; }
    out[i] = x * 2.5f + (float)((as_int(y) & 0x7f800000) * 77);
}
#if defined __gfx908__
kernel void tiles(global float *out) {
    global float16 *d = (global float16 *)out + get_global_id(0);
    *d = __builtin_amdgcn_mfma_f32_32x32x8f16(as_half4(d->s01), as_half4(d->s23), *d, 0, 0, 0);
    *d = __builtin_amdgcn_mfma_f32_16x16x1f32(d->s0, d->s1, *d, 0, 0, 0);
}
#elif defined __gfx1100__ && !defined WIDE
kernel void tiles(global float *out) {
    global float8 *d = (global float8 *)out + 2 * get_global_id(0);
    *d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(d[0]), as_half16(d[1]), *d);
}
#endif
"""
SOURCE = explorer.Source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + TEXT, language="opencl")
ORANGE = DARK.units[Unit.VECTOR]


@cache
def workload(gpu, kernel, items=64, options=()):
    launch = {"global_size": items, "local_size": items, "args": [np.zeros(16 * items, np.float32)]}
    return explorer.run(SOURCE, gpu, kernel=kernel, options=list(options), **launch).simulation.workload


@cache
def trace(*which):
    simulation = Simulation(workload(*which), trace=True)
    while not simulation.finished:
        simulation.advance()
    return simulation.issues(0)


def program(*which):
    return workload(*which).dispatches[0].program


def moments(which, cycles):
    """Each shows one of these cycles."""
    simulation = Simulation(workload(*which), trace=True)
    for cycle in cycles:
        while simulation.cycle <= cycle:
            simulation.advance(cycle + 1)
        yield Moment(None, {0: simulation.snapshot(0)}, [program(*which)], simulation.cycle)


def first_issue(which, test):
    instructions = program(*which).instructions
    return next(each for each in trace(*which) if each["simd"] == 0 and test(instructions[each["pc"]], each))


def drawn(which, moment):
    return draw_stages(lay_out(workload(*which).gpu, Zoom(0, 0), Rect(0, 0, 1330, 900)), moment, DARK)


def words(shapes):
    return [shape.text for shape in shapes if isinstance(shape, Text)]


def lit_lanes(shapes):
    """The numbers on fully lit cells, above the history."""
    shapes = shapes[: next(at for at, each in enumerate(shapes) if words([each]) == ["Cycle by cycle"])]
    return [
        int(text.text)
        for box, text in pairwise(shapes)
        if isinstance(box, Box) and box.fill == ORANGE and isinstance(text, Text) and text.text.isdigit()
    ]


def is_diverged(instruction, issue):
    return instruction.kind == Kind.VECTOR and int(issue["exec_mask"]) & 15 == 2


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "mi100"])
def test_a_wave_passes_through_16_lanes_a_quarter_at_a_time(gpu):
    which = (gpu, "diverge")
    start = int(first_issue(which, is_diverged)["cycle"])
    for quarter, moment in enumerate(moments(which, range(start, start + 4))):
        assert lit_lanes(drawn(which, moment)) == [*range(16 * quarter + 1, 16 * quarter + 16, 4)]


def test_a_wave32_has_32_lanes_and_its_result_comes_five_cycles_later():
    which = ("rx7900xtx", "diverge")
    issue = first_issue(which, lambda each, issue: is_diverged(each, issue) and "fma" in each.mnemonic)
    register = program(*which).instructions[issue["pc"]].text.split()[1].rstrip(",")
    first, *later = (drawn(which, each) for each in moments(which, range(issue["cycle"], issue["cycle"] + 6)))
    assert lit_lanes(first) == [*range(1, 32, 4)] and "33" not in words(first)
    assert {"picked", "idle: the instruction has no partner", f"{register} in 5 cycles"} <= set(words(first))
    assert [f"{register} written" in words(each) for each in later] == [False] * 4 + [True]


def test_a_dependent_instruction_names_the_register_that_it_waits_for():
    which = ("rx7900xtx", "pairs")
    waiter = first_issue(
        which, lambda each, issue: "fma" in each.mnemonic and issue["cause"] == Cause.DEPENDENCY
    )
    shown = words(drawn(which, next(moments(which, [waiter["ready"] - 1]))))
    (reason,) = [text for text in shown if text.startswith("needs v")]
    assert reason.split()[1].rstrip(",") in program(*which).instructions[waiter["pc"]].text


def test_both_alus_take_a_pair_or_the_halves_of_a_wave64():
    which = ("rx7900xtx", "pairs")
    issue = first_issue(which, lambda each, _: "::" in each.text)
    shapes = drawn(which, next(moments(which, [issue["cycle"]])))
    halves = program(*which).instructions[issue["pc"]].text.split("::")
    assert {" ".join(half.split()) for half in halves} <= set(words(shapes))
    assert lit_lanes(shapes) == [*range(32)] * 2
    which = ("rx7900xtx", "pairs", 64, ("-mwavefrontsize64", "-DWIDE"))
    issue = first_issue(which, lambda each, _: each.mnemonic.startswith("v_fma"))
    assert lit_lanes(drawn(which, next(moments(which, [issue["cycle"]])))) == [*range(64)]


def test_a_ready_wave_is_told_which_wave_has_its_unit():
    which = ("hd7970", "pairs", 256, ())
    wide = ("hd5870", "pairs", 256, ())
    loser = first_issue(wide, lambda each, issue: each.slots and issue["cycle"] - issue["ready"] > 8)
    bundles = [each for each in trace(*wide) if program(*wide).instructions[each["pc"]].slots]
    winner = max((each for each in bundles if each["cycle"] < loser["cycle"]), key=lambda each: each["cycle"])
    assert f"ready, behind wave {winner['wave']}" in words(
        drawn(wide, next(moments(wide, [winner["cycle"]])))
    )
    # GCN's four SIMDs take turns, one in each cycle.
    start = first_issue(which, lambda each, _: each.kind == Kind.VECTOR)["cycle"]
    turns = [
        Pipeline(workload(*which).gpu, 0, each).until_its_turn
        for each in moments(which, range(start, start + 5))
    ]
    assert turns == [0, 3, 2, 1, 0]


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_a_load_is_on_its_way_until_its_wave_goes_on(gpu):
    which = (gpu, "diverge")
    load = first_issue(which, lambda each, _: each.kind == Kind.LOAD)
    waiter = first_issue(which, lambda _, issue: issue["cause"] == Cause.VECTOR_MEMORY)
    model = workload(*which).gpu
    early, late = (
        next(each for each in Pipeline(model, 0, moment).flights if each.cycle == load["cycle"])
        for moment in moments(which, [load["cycle"] + 1, waiter["ready"]])
    )
    assert early.done == UNKNOWN
    assert 0 <= waiter["ready"] - late.done < model.issue.interval  # it goes on at its next turn


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_the_masks_are_those_of_the_kernels_condition(gpu):
    which = (gpu, "diverge")
    life = WaveLife(trace(*which), [program(*which)], most_divergent(trace(*which)))
    taken = np.arange(life.lanes) % 4 == 1
    assert {row.tobytes() for row in life.on if row.any()} == {taken.tobytes(), b"\1" * life.lanes}
    picture = mask_history(life, life.widest_branch, None, (1000, 600), DARK)
    assert f"{life.lanes} → {life.lanes // 4}" in words(picture.shapes)
    assert life.row_at(0) is None and life.row_at(life.issues["cycle"][3] + 1) == 3


def test_a_bundles_literals_are_the_numbers_of_the_source():
    cells = [text for each in program("hd5870", "pairs").instructions for text in operations(each).values()]
    operands = {word for text in cells for word in text.replace(",", "").split()}
    assert {"2.5", "77", "0x7f800000"} <= operands
    assert not [text for text in cells if "literal" in text or "e-4" in text]


def test_the_grid_has_each_operation_of_the_listing_under_its_channel():
    which = ("hd5870", "pairs")
    bundles = Bundles(workload(*which).gpu, program(*which))
    shapes = bundle_grid(bundles, 0, None, (1000, 4000), DARK, 1).shapes
    texts = [shape for shape in shapes if isinstance(shape, Text)]
    columns = {text.text: text.x for text in texts if text.text in "xyzwt"}
    assert list(columns) == [*"xyzwt"]
    found = 0
    for name, operands in pairwise(texts):
        if name.bold and operands.text[:1] == "T" and "." in operands.text[:4]:
            column = min((letter for letter in columns if columns[letter] > name.x), key=columns.get)
            assert column in ("t", operands.text.split(".")[1][0].lower())
            assert column == "t" or name.text != "MULLO_INT"  # only the t unit multiplies integers
            found += 1
    assert found > 5


def matrix_instructions(gpu):
    return [each for each in program(gpu, "tiles").instructions if each.tiles]


def test_the_tiles_are_laid_out_as_amds_matrix_calculator_says():
    a, b, d = tiles_of(matrix_instructions("mi100")[0])  # v_mfma_f32_32x32x8f16
    for i, k in product(range(32), range(8)):
        assert divmod(a.places[0, i, k], 64) == divmod(b.places[0, k, i], 64) == (k % 4, 32 * (k // 4) + i)
    for i, j in product(range(32), repeat=2):
        assert divmod(d.places[0, i, j], 64) == (4 * (i // 8) + i % 4, 32 * (i // 4) % 64 + j)
    a, b, d = tiles_of(matrix_instructions("rx7900xtx")[0])
    for i, j in product(range(16), repeat=2):
        assert divmod(d.places[0, i, j], 32) == (i // 2, 16 * i % 32 + j)
    first = int(a.operand[2:].split(":")[0])
    assert a.describe(0, 3, 5) == f"A[3, 5] is in lanes 3 and 19: v{first + 2}, bits 16 to 31"


def test_a_click_on_a_result_picks_its_lane():
    instruction = matrix_instructions("mi100")[1]  # four blocks of 16 x 16
    picture = matrix_tiles(instruction, Pick(), (1000, 600), DARK)
    spot = [each for each in picture.spots if each.find][-1].find(3.5 / 16, 6.5 / 16)
    assert spot.tip.startswith("D[6, 3] is in lane 19") and spot.value == Pick(19, 2)
    shown = words(matrix_tiles(instruction, spot.value, (1000, 600), DARK).shapes)
    assert {"Lane 19 holds", "16 values of D, in column 3", "Product 1 of 4"} <= set(shown)


@pytest.mark.parametrize(
    ("size", "scale"), [((200, 100), 1), ((670, 380), 1), ((460, 620), 1), ((1340, 640), 1.5)]
)
def test_no_text_is_clipped_or_overlaps(size, scale):
    which = ("hd5870", "pairs")
    draws = [
        partial(bundle_grid, Bundles(workload(*which).gpu, program(*which)), 9, 9),
        partial(mask_history, WaveLife(trace(*which), [program(*which)], 0), 9, 9),
        partial(matrix_tiles, matrix_instructions("rx7900xtx")[0], Pick(63)),
    ]
    for picture in (*(draw(size, DARK, scale) for draw in draws), slide(draws[0], DARK)):
        texts = [each for each in picture.shapes if isinstance(each, Text)]
        inks = [Rect(e.x - e.width * e.anchor, e.y - e.size * 0.45, e.width, e.size * 0.9) for e in texts]
        page = Rect(0, 0, picture.width, picture.height)
        assert all(page.holds(ink.x, ink.y) and page.holds(ink.right, ink.bottom) for ink in inks)
        assert all(one.overlap(other).is_empty for one, other in combinations(inks, 2))


@pytest.mark.parametrize(
    ("gpu", "kernel", "view", "expected"),
    [
        ("hd7970", "diverge", "lanes", "64 → 16"),
        ("hd5870", "diverge", "bundles", "of 5 ALUs"),
        ("rx7900xtx", "tiles", "matrix", "Lane 2 holds"),
        ("hd7970", "diverge", "bundles", None),
        ("hd7970", "diverge", "matrix", None),
    ],
)
def test_the_command_draws_each_view_or_says_why_not(tmp_path, capsys, gpu, kernel, view, expected):
    (tmp_path / "k.cl").write_text(SOURCE.text)
    (tmp_path / "k.toml").write_text(
        f'source = "k.cl"\n[buffers]\nout = {{ count = 1024 }}\n[[dispatch]]\nkernel = "{kernel}"\n'
        'global_size = [64]\nlocal_size = [64]\nargs = ["out"]\n'
    )
    path = tmp_path / "view.svg"
    status = main(["export", str(tmp_path / "k.toml"), "--gpu", gpu, "--view", view, "-o", str(path)])
    if expected:
        assert not status and expected in path.read_text()
    else:
        assert status and not path.exists() and "HD 7970" in capsys.readouterr().err
