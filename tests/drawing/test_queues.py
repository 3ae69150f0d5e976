"""The queue timeline's picture, for one dispatch, for thousands and for a hive."""

from itertools import combinations

import pytest

import explorer
from explorer.drawing.palette import DARK
from explorer.drawing.queues.axis import Stretch
from explorer.drawing.queues.chart import QueueChart
from explorer.drawing.shapes import Box, Line, Text
from tests.engine.commands import experiment

BUFFERS = {name: {"type": "uint", "count": 4096} for name in ("data", "other")}
RING = {"repeat": 8, "gpu": "iteration % 4", "wait_for": 1, "name": "step ${iteration}"}
RUNS = {
    "one": ({}, 1),
    "many": ({"repeat": 2000}, 1),
    "hive": (RING | {"copy_after": {"from": "data", "to": "other", "queue": 1}}, 4),
}


@pytest.fixture(scope="module")
def timelines(tmp_path_factory):
    folder, small = tmp_path_factory.mktemp("queues"), {"chip.compute_units": 4}
    return {
        name: explorer.run(experiment(folder, BUFFERS, dispatch, hive=hive), overrides=small).timeline
        for name, (dispatch, hive) in RUNS.items()
    }


def extent(text):
    width, height = (text.size, text.width) if text.turned else (text.width, text.size * 0.8)
    left = text.x - width * text.anchor
    return left, text.y - height / 2, left + width, text.y + height / 2


@pytest.mark.parametrize("size", [(120, 60), (520, 300), (780, 540), (1900, 950)])
@pytest.mark.parametrize("name", RUNS)
def test_words_stay_on_the_page_and_apart(timelines, name, size):
    for stretch in (None, Stretch(timelines[name].seconds / 2, 3e-6)):
        picture = QueueChart(timelines[name], stretch, size, DARK).picture
        assert 0 < len(picture.shapes) < 1500
        boxes = [extent(each) for each in picture.shapes if isinstance(each, Text)] if size[0] > 120 else []
        assert all(min(box) >= 0 and box[2] <= size[0] and box[3] <= size[1] for box in boxes)
        for one, other in combinations(boxes, 2):
            assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]


def test_crowded_dispatches_fill_their_share_of_the_row_and_part_when_zoomed(timelines):
    timeline = timelines["many"]
    chart = QueueChart(timeline, None, (780, 540), DARK)
    plot, shapes = chart.axis.plot, chart.picture.shapes
    boxes = [each for each in shapes if isinstance(each, Box) and plot.holds(*each.rect.centre)]
    row = next(each.rect for each in boxes if each.rect.w == plot.w)
    painted = sum(each.rect.w * each.rect.h for each in boxes if each.fill == DARK.series[0])
    assert painted / (row.w * row.h) == pytest.approx(1 - 2000 * 1.5e-6 / timeline.seconds, abs=0.02)
    zoomed = QueueChart(timeline, Stretch(timeline.seconds / 2, timeline.seconds / 200), (780, 540), DARK)
    assert len(zoomed.bars) in (10, 11)
    for number, bar in zoomed.bars.items():
        assert f"dispatch {number + 1:,} of 2,000" in zoomed.picture.spot_at(*bar.centre).tip


def test_in_a_hive_the_gpus_lie_in_order_and_each_wait_has_an_arrow(timelines):
    chart = QueueChart(timelines["hive"], None, (1200, 700), DARK)
    tops = [chart.bars[number].y for number in range(8)]
    assert tops[:4] == sorted(set(tops)) == tops[4:]
    arrows = [each.points for each in chart.picture.shapes if isinstance(each, Line) and each.arrow]
    assert len(arrows) == 8 + 7  # each copy waits for its kernel, and each later kernel for a copy
    for number in range(1, 8):
        copy, kernel = chart.bars[8 + number - 1], chart.bars[number]
        assert any(
            copy.grown(2).holds(*tail) and kernel.y <= head[1] <= kernel.bottom for tail, head in arrows
        )
