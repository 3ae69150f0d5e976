"""The zoom level above the chip, and the blocks of the chip that commands and peers light."""

import re
from itertools import combinations

import numpy as np
import pytest

import explorer
from explorer.analysis.hive import Seat
from explorer.cli import main
from explorer.drawing.animator import Animator
from explorer.drawing.geometry import Rect
from explorer.drawing.hive_wires import draw_wires
from explorer.drawing.layout import lay_out
from explorer.drawing.live_facts import live_facts
from explorer.drawing.moment import Moment
from explorer.drawing.palette import DARK
from explorer.drawing.place import Zoom
from explorer.drawing.shapes import Polygon, Text
from explorer.engine.activity import Activity, CounterLayout
from explorer.engine.wires import HOST, wires_of
from explorer.hardware import MAIN_GPUS, load_gpu
from tests.drawing.test_geometry import SIZES, check_labels, ink, inside, meet
from tests.engine.commands import experiment

PAGE = Rect(0, 0, 1200, 680)
MIB = 1 << 20


def one_second(gpu, count):
    layout = CounterLayout(gpu, count)
    return Activity(layout, round(gpu.clock_hz), np.zeros(layout.size, np.int64))


def lit(scene, moment, topic):
    readings = Animator(scene).read(moment)
    return sorted(block.span.start for block, reading in readings if block.topic == topic and reading.level)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("name", ["mi100", "hd5870"])
def test_every_wire_has_its_figure_and_nothing_overlaps(name, count):
    gpu = load_gpu(name)
    activity, wires = one_second(gpu, count), wires_of(gpu, count)
    activity.count("wire", "bytes")[:] = (20 + np.arange(len(wires))) * 1e9
    for width, height, density in SIZES:
        scene = lay_out(gpu, Zoom(hive=Seat(1, count)), page := Rect(0, 0, width, height), density)
        assert {frozenset(link.joins) for link in scene.links} == set(map(frozenset, wires))
        check_labels(scene, Moment(activity))
        texts = [each for each in draw_wires(scene, Moment(activity), DARK) if isinstance(each, Text)]
        rates = [ink(each) for each in texts if each.text.endswith("GB/s")]
        assert len(rates) == len(wires) or width < 400
        assert all(inside(ink(each), page) for each in texts)
        solid = [block.rect for block in scene.root.children]
        assert not [pair for pair in combinations([*rates, *solid], 2) if meet(*pair)]


@pytest.mark.parametrize("ends", [(0, 1), (1, 0), (0, 2), (2, 0), (1, 3), (3, 1), (3, HOST), (HOST, 1)])
def test_arrows_point_at_the_receiver_and_move_only_with_the_cursor(ends):
    gpu = load_gpu("mi100")
    activity, scene = one_second(gpu, 4), lay_out(gpu, Zoom(hive=Seat(0, 4)), PAGE)
    activity.count("wire", "bytes")[wires_of(gpu, 4).index(ends)] = 23e9
    still, moved = (draw_wires(scene, Moment(activity), DARK, steps) for steps in (0, 1))
    arrows = [each for each in moved if isinstance(each, Polygon) and each not in still]
    base, tip = np.mean([[each.points[0], each.points[1]] for each in arrows], axis=0)
    (link,) = [each for each in scene.links if set(each.joins) == set(ends)]
    start, end = np.array(link.path)[:: 1 if link.joins == ends else -1]
    assert (tip - base) @ (end - start) > 0
    card = next(each for each in scene.blocks if each.topic == "card" and max(ends) in each.span)
    assert card.rect.grown(1).holds(*(end if ends[1] == max(ends) else start))
    assert scene.blocks_at(*(0.75 * start + 0.25 * end)) == [link]
    assert sorted(fact.text[:4] for fact in live_facts(gpu, link, Moment(activity))) == ["0.0 ", "23.0"]
    animator = Animator(scene)
    for cycle in (5, 5, 9, 9):
        list(animator.read(Moment(activity, cycle=cycle)))
    assert animator.steps == 2


def test_cards_engines_and_links_light_by_what_they_do(tmp_path):
    data = {"type": "uint", "count": MIB // 16}
    step = {"gpu": 1, "queue": 2, "global_size": 4096, "copy_before": [{"from": "far", "to": "data"}]}
    path = experiment(
        tmp_path, {"data": data | {"gpu": 1}, "far": data | {"gpu": 3}}, step, hive=4, gpu="mi100"
    )
    result = explorer.run(path)
    moment = Moment(result.simulation.activity(), seat=Seat(1, 4))
    hive, chip = (lay_out(result.gpu, place, PAGE) for place in (Zoom(hive=Seat(1, 4)), Zoom()))
    assert (lit(hive, moment, "card_alus"), lit(hive, moment, "card_memory")) == ([1], [1, 3])
    assert [lit(chip, moment, topic) for topic in ("ace", "dma", "fabric_link")] == [[2], [0], [2]]
    links = [live_facts(result.gpu, each, moment) for each in chip.blocks if each.topic == "fabric_link"]
    assert [facts[0].text for facts in links] == ["GPU 0", "GPU 2", "GPU 3"]
    assert float(links[2][1].text.split()[0]) == pytest.approx(MIB / 4 / result.seconds / 1e9, abs=0.06)

    assert main(["export", str(path), "--zoom", "hive", "-o", str(tmp_path / "hive.svg")]) == 0
    assert re.search(">4[01] GB/s<", (tmp_path / "hive.svg").read_text("utf-8"))  # AMD expects 41
    assert "GPU 1 of 4" in explorer.diagram(result).svg and "GPU 3" in explorer.diagram(result, "hive").svg


@pytest.mark.parametrize("gpu", MAIN_GPUS)
def test_a_lone_gpu_has_a_dma_engine_and_no_hive(tmp_path, gpu, capsys):
    data = {"type": "uint", "count": 4096}
    step = {"copy_before": [{"from": "far", "to": "data"}]}
    path = experiment(tmp_path, {"data": data, "far": data | {"placement": "host"}}, step)
    result = explorer.run(path, gpu)
    chip, moment = lay_out(result.gpu, Zoom(), PAGE), Moment(result.simulation.activity())
    assert (lit(chip, moment, "dma"), lit(chip, moment, "fabric_link")) == ([0], [])
    assert all(
        live_facts(result.gpu, each, moment) for each in chip.blocks if each.gauge in ("dma", "peer_link")
    )
    assert main(["export", str(path), "--zoom", "hive", "-o", str(tmp_path / "hive.svg")]) == 2
    assert "several GPUs" in capsys.readouterr().err
