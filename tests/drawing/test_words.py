import re

import pytest

from explorer.analysis.hive import Seat
from explorer.drawing.facts import figures, whereabouts
from explorer.drawing.geometry import Rect
from explorer.drawing.layout import lay_out
from explorer.drawing.place import Zoom, parse_place
from explorer.drawing.topics import search_glossary, topics
from explorer.errors import InputError
from explorer.hardware import MAIN_GPUS, bundled_gpus, load_gpu, model_keys

PAGE = Rect(0, 0, 1200, 680)


def test_the_descriptions_are_those_of_the_blocks_that_are_drawn():
    drawn = set()
    for gpu in map(load_gpu, MAIN_GPUS):
        for place in (Zoom(hive=Seat(0, 4)), Zoom(), Zoom(1), Zoom(1, 0)):
            blocks = lay_out(gpu, place, PAGE).blocks
            drawn |= {block.topic for block in blocks}
            assert all(whereabouts(gpu, block) for block in blocks)
        assert all(fact.text for topic in topics() for fact in figures(gpu, topic))
    assert drawn == set(topics())
    for name, topic in topics().items():
        assert 2 <= len(re.findall(r"\.( |$)", topic.text)) <= 3, name
        assert set(topic.keys) <= set(model_keys())


def test_a_block_says_which_one_it_is():
    gpu = load_gpu("hd7970")
    where = {
        (block.topic, block.span.start): whereabouts(gpu, block)
        for block in lay_out(gpu, Zoom(), PAGE).blocks
    }
    assert where["vector", 22] == "CU 5 · SIMD 2"
    assert where["scalar_cache", 1] == "CUs 4 to 7"
    assert where["dram", 10] == "Channels 10 to 11"


def test_figures_have_units_and_sources_and_estimates_say_so():
    facts = {fact.label: fact for fact in figures(load_gpu("hd7970", {"l2.size": "3 MiB"}), "l2")}
    assert (facts["Capacity"].text, facts["Capacity"].tip) == ("3 MiB", "l2.size\nSource: changed by you")
    assert facts["Line"].text == "64 B"
    queue = next(fact for fact in figures(load_gpu("hd5870"), "controller") if "Queue" in fact.label)
    assert queue.text.endswith("requests (estimate)")


@pytest.mark.parametrize(
    ("query", "first"),
    [("exec", "EXEC"), ("TCP", "TCP"), ("tcc", "TCC"), ("valu", "VALU"), ("nvlink", "Infinity Fabric"),
     ("warp", "Wave"), ("wave", "Wave"),
     ("thread block", "Work-group"), ("scratch", "Private address space")],
)  # fmt: skip
def test_the_glossary_finds_a_term_by_any_of_its_names(query, first):
    assert search_glossary(query)[0].name == first


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("", Zoom()),
        ("Chip", Zoom()),
        ("cu", Zoom(0)),
        ("CU 5", Zoom(5)),
        ("simd", Zoom(0, 0)),
        ("cu31/simd3", Zoom(31, 3)),
    ],
)
def test_places_are_read_as_people_write_them(text, place):
    assert parse_place(text, load_gpu("hd7970")) == place


@pytest.mark.parametrize("text", ["cu32", "cu0/simd4", "lane", "cu-1", "/"])
def test_a_place_that_the_chip_lacks_is_refused(text):
    with pytest.raises(InputError):
        parse_place(text, load_gpu("hd7970"))


@pytest.mark.parametrize("name", bundled_gpus())
def test_a_gds_that_lights_up_has_a_size_in_the_specs(name):
    gpu = load_gpu(name)
    is_live = any(block.gauge == "gds" for block in lay_out(gpu, Zoom(), PAGE).blocks)
    assert gpu.product.gds_size or not is_live
