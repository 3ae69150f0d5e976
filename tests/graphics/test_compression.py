"""Delta colour compression. NumPy works out the sizes of the code that docs/graphics.md describes."""

import numpy as np
import pytest
import tomlkit

import explorer
from explorer.errors import InputError
from tests.graphics.scenes import run_draws
from tests.graphics.test_stages import LAYERS, SOURCE

SIDE = 256
SMALL_L2 = {"l2.size": "48 KiB", "chip.compute_units": 12, "graphics.colour_cache": "1 KiB"}
KERNELS = """
__kernel void copy(__global uint *to, __global const uint *from, int width) {
    uint place = get_global_id(1) * width + get_global_id(0);
    to[place] = from[place];
}
__pixel void show(__global const uchar4 *from) {
    int2 at = convert_int2(get_pixel_position().xy);
    set_colour(convert_float4(from[at.y * 256 + at.x]) / 255);
}"""


def picture(kind):
    y, x = np.mgrid[:SIDE, :SIDE]
    noise = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 4), np.uint8)
    smooth = np.dstack([x, y, (x * y) >> 8, 0 * x]).astype(np.uint8)
    return {"noise": noise, "smooth": smooth, "grainy": smooth + (noise >> 5), "flat": 0 * noise + 9}[kind]


def sectors(pixels):
    quarters = pixels.reshape(SIDE // 4, 4, SIDE // 4, 4, 4).transpose(0, 2, 4, 1, 3)
    across, down = (
        np.diff(quarters, axis=4).reshape(*quarters.shape[:3], -1),
        np.diff(quarters[..., 0], axis=3),
    )
    steps = np.concatenate([across, down], axis=3).view(np.int8).astype(int)
    widths = np.ceil(np.log2(np.where(steps < 0, -2 * steps - 1, 2 * steps).max(axis=3) + 1))
    bits = (48 + 15 * widths.sum(axis=2)).reshape(SIDE // 8, 2, SIDE // 8, 2).sum(axis=(1, 3))
    return np.minimum(np.ceil(bits / 256), 8).ravel()


def surfaces(kind, compressed=True):
    return {
        "frame": {"type": "uchar4", "shape": [SIDE, SIDE], "compressed": compressed},
        "given": picture(kind),
    }


def copy(tmp_path, kind, group, gpu="rx7900xtx", compressed=True):
    np.save(tmp_path / "given.npy", picture(kind).view(np.uint32))
    (tmp_path / "k.cl").write_text(KERNELS)
    step = {
        "kernel": "copy",
        "global_size": [SIDE, SIDE],
        "local_size": group,
        "args": ["frame", "given", SIDE],
    }
    buffers = surfaces(kind, compressed) | {"given": {"file": "given.npy"}}
    tables = {
        "source": "k.cl",
        "options": ["-mwavefrontsize64"] * (gpu != "hd7970"),
        "buffers": buffers,
        "dispatch": [step],
    }
    (tmp_path / "e.toml").write_text(tomlkit.dumps(tables))
    return explorer.run(tmp_path / "e.toml", gpu, overrides=SMALL_L2 if gpu != "hd7970" else {})


@pytest.mark.parametrize("kind", ["flat", "smooth", "grainy", "noise"])
@pytest.mark.parametrize("writer", ["kernel", "draw"])
def test_a_block_takes_the_sectors_that_its_pixels_need(tmp_path, kind, writer):
    if writer == "kernel":
        result = copy(tmp_path, kind, [8, 8])
    else:
        table = LAYERS | {"pixel": "show", "pixel_args": ["given"], "colour": "frame"}
        result = run_draws(
            tmp_path, "rx7900xtx", surfaces(kind), [table], SOURCE + KERNELS, overrides=SMALL_L2
        )
    assert np.array_equal(result.outputs["frame"], picture(kind))
    expected, counters = sectors(picture(kind)), result.counters
    assert (
        result.simulation.compression_keys["frame"] == expected
    ).mean() > 0.6  # the rest are still in caches
    assert counters["DccStoredBytes"] / counters["DccWholeBytes"] == pytest.approx(
        expected.mean() / 8, rel=0.2
    )


def test_a_store_of_part_of_a_block_reads_the_rest(tmp_path):
    whole, rows = (copy(tmp_path, "smooth", group).counters for group in ([8, 8], [64, 1]))
    assert (whole["DccPartialReads"], rows["DccPartialReads"]) == (0, SIDE * SIDE // 8)
    assert rows["FetchSize"] > 1.3 * whole["FetchSize"]
    assert whole["WriteSize"] < 0.5 * copy(tmp_path, "smooth", [8, 8], compressed=False).counters["WriteSize"]


def test_a_compressed_clear_moves_nothing(tmp_path):
    table = LAYERS | {"vertices": 0, "pixel": "white", "colour": "frame", "clear_colour": [1, 0, 0, 1]}
    fast, slow = (
        run_draws(tmp_path, "rx7900xtx", surfaces("flat", each), [table], SOURCE, overrides=SMALL_L2)
        for each in (True, False)
    )
    assert all((each.outputs["frame"] == (255, 0, 0, 255)).all() for each in (fast, slow))
    assert fast.counters["WriteSize"] == 0 and slow.counters["WriteSize"] > 150 and fast.cycles < slow.cycles


def test_older_chips_have_none(tmp_path):
    with pytest.raises(InputError, match="the HD 7970 has no delta colour compression"):
        copy(tmp_path, "flat", [8, 8], "hd7970")
