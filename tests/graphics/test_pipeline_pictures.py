"""Draws in the chip diagram and on the queue timeline."""

import json
from itertools import pairwise

import numpy as np
import pytest

from explorer.analysis.timeline import Reason
from explorer.analysis.trace_events import trace_json
from explorer.drawing.blocks import Style
from explorer.drawing.gauges import GAUGES
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.live_facts import is_simulated, live_facts
from explorer.drawing.meters import Meters
from explorer.drawing.moment import Moment
from explorer.drawing.palette import DARK
from explorer.drawing.place import Zoom
from explorer.drawing.queues.chart import QueueChart
from explorer.drawing.shapes import Box
from explorer.hardware import bundled_gpus, load_gpu
from tests.graphics.layers import CLEARS, DRAW, LAYERS, rectangles, run_layers, run_rolls

PAGE = Rect(0, 0, 1200, 680)


def test_only_video_display_the_compositor_and_the_tessellator_are_not_simulated():
    places = (Zoom(), Zoom(0), Zoom(0, 0))
    scenes = [lay_out(load_gpu(name), place, PAGE) for name in bundled_gpus() for place in places]
    blocks = [each for scene in scenes for each in scene.blocks if each.style is not Style.ABSENT]
    quiet = {each.topic for each in blocks if not is_simulated(each)}
    assert quiet == {"video_decoder", "video_encoder", "display", "compositor", "tessellator"}


@pytest.mark.parametrize("gpu", ["hd5870", "hd7970", "rx7900xtx"])
def test_a_draw_in_one_square_lights_one_rasteriser_and_its_back_ends(tmp_path, gpu):
    square = {"vertices": rectangles([(32, 0, 48, 16, *LAYERS[0][4:])]), "depths": np.ones((64, 64), "f")}
    result = run_layers(tmp_path, gpu, [DRAW | {"vertices": 6}], square)
    activity, product = result.simulation.activity(), result.gpu.product
    blocks = lay_out(result.gpu, Zoom(), PAGE).blocks

    def lit(topic):
        own = (each for each in blocks if each.topic == topic)
        return {each.span.start for each in own if GAUGES[each.gauge](Meters(activity), each).level}

    each = product.render_back_ends // product.rasterisers
    assert lit("geometry") == set(range(product.geometry_engines)) and lit("rasteriser") == {1}
    assert lit("back_end") == set(range(each, 2 * each))
    assert lit("colour_cache") == lit("depth_cache") == (lit("back_end") if gpu == "hd7970" else set())
    facts = {
        (block.topic, block.span.start): dict(
            fact[:2] for fact in live_facts(result.gpu, block, Moment(activity))
        )
        for block in blocks
    }
    assert facts["rasteriser", 1]["Pixels covered"] == f"{256 / result.cycles:.2f} per cycle"
    assert facts["rasteriser", 1]["Quad use"] == f"{256 / (256 + 8 * 4):.0%}"  # 8 quads on the diagonal


@pytest.fixture(scope="module")
def rolls(tmp_path_factory):
    return run_rolls(tmp_path_factory.mktemp("rolls"), 60)


def test_the_waits_for_a_context_are_those_that_the_engine_counted(rolls, tmp_path):
    (row,) = rolls.timeline.rows
    assert [span.context for span in row.spans] == list(range(60)) and row.lanes == 7
    waits = [gap for gap in row.gaps if gap.reason is Reason.CONTEXT]
    assert sum(gap.end - gap.start for gap in waits) == rolls.counters["DrawContextStalls"] > 0
    assert all(gap.command - gap.blocker == 2 * 7 for gap in waits)
    (sorted_row,) = run_rolls(tmp_path, 60, "iteration < 30").timeline.rows
    assert {span.context for span in sorted_row.spans} == {0, 1} and not sorted_row.context_waits


def test_draws_take_their_contexts_colours(rolls):
    chart = QueueChart(rolls.timeline, None, (1400, 700), DARK)
    fills = {each.rect: each.fill for each in chart.picture.shapes if isinstance(each, Box)}
    colours = [fills[chart.bars[2 * draw]] for draw in range(21)]
    assert len(set(colours)) == 7 and colours[:14] == colours[7:]
    assert "draw 3 of 60" in chart.picture.spot_at(*chart.bars[4].centre).tip
    strip = max((rect for rect, fill in fills.items() if fill == DARK.error), key=lambda rect: rect.w)
    assert "waits for a context" in chart.picture.spot_at(*strip.centre).tip


def test_the_trace_has_the_draws_and_no_slices_of_a_thread_overlap(rolls):
    slices = [each for each in json.loads(trace_json(rolls.timeline))["traceEvents"] if each["ph"] == "X"]
    assert [each["args"]["context"] for each in slices if each["cat"] == "draw"] == list(range(60))
    assert any(each["args"].get("cause") == "context" for each in slices)
    times = sorted((each["tid"], each["args"]["start_cycle"], each["args"]["end_cycle"]) for each in slices)
    assert all(one[0] != other[0] or one[2] <= other[1] for one, other in pairwise(times))


def test_the_occupancy_holds_every_wave_even_of_a_target_that_is_filled_many_times(rolls, tmp_path):
    again = DRAW | CLEARS | {"vertices": 6, "instances": 5, "depth_test": "always"}
    filled = run_layers(
        tmp_path, draws=[again], buffers={"vertices": rectangles([(0, 0, 64, 64, *LAYERS[0][4:])])}
    )
    assert filled.counters["PixelWaves"] > 2 * 64
    for result in (rolls, filled):
        layers, end = result.timeline.residency[0], result.timeline.end
        assert list(layers) == ["vertex waves", "pixel waves"]
        drawn = sum(each.mean_waves([0, end])[0] for each in layers.values()) * end
        assert drawn == pytest.approx(
            result.simulation.activity().count("simd", "wave_cycles").sum(), rel=0.01
        )
