"""Each lesson on queues shows what its text says."""

import pytest

from explorer.analysis.timeline import Reason
from tests.lessons.running import run_lesson

MIB = 1 << 20  # of data, each way


def one_way(ran):
    link = ran.result.gpu.host_link
    return MIB / (link.bytes_per_second * link.payload_share)


def waits_for_an_engine(ran):
    return any(gap.reason is Reason.ENGINE for row in ran.result.timeline.rows for gap in row.gaps)


def test_a_pipeline_hides_the_copies_and_chunks_alone_do_not():
    stream, chunks, pipeline = run_lesson("hidden-copies")
    assert stream["ALUs busy"] < 33 and stream.result.seconds > 2.8 * one_way(stream)
    assert chunks.result.seconds > stream.result.seconds > 1.8 * pipeline.result.seconds
    assert pipeline.result.seconds < 2 * one_way(pipeline)  # so both directions were in use at once
    log = pipeline.result.simulation.command_log
    kernels, copies = log[:8], log[8:]
    is_beside = [
        ((kernels["began"] < each["end"]) & (each["began"] < kernels["end"])).any() for each in copies
    ]
    assert is_beside == [False, *[True] * 14, False] and not waits_for_an_engine(pipeline)
    for count in (2, 32):
        assert run_lesson("hidden-copies", only=[2], chunks=count)[0].result.seconds > pipeline.result.seconds


def test_the_hd_5870s_single_engine_sets_the_pipelines_time():
    stream, pipeline = run_lesson("hidden-copies", "hd5870", only=[0, 2])
    assert 2 * one_way(pipeline) < pipeline.result.seconds < 0.75 * stream.result.seconds
    assert pipeline.result.simulation.activity().utilisation("dma").tolist() == pytest.approx([1], abs=0.04)
    assert waits_for_an_engine(pipeline)


def test_opposite_kernels_share_the_chip_unless_one_outranks_the_other():
    serial, beside, ranked = (each.result for each in run_lesson("async-compute"))
    crunch, stream = serial.dispatches
    assert crunch.counters["VALUBusy"] > 85 and stream.counters["VALUBusy"] < 10
    assert stream.activity.bandwidth("memory") > 8 * crunch.activity.bandwidth("memory")
    assert beside.seconds < 1.2 * max(crunch.seconds, stream.seconds) < 0.7 * serial.seconds
    assert beside.simulation.activity().count("ace", "commands").tolist() == [1, 1]
    ends = [each.simulation.command_log["end"][1] for each in (ranked, beside, serial)]
    assert ends == sorted(ends) and ranked.seconds > 0.85 * serial.seconds
    short_serial, short_beside = (each.result for each in run_lesson("async-compute", only=[0, 1], steps=64))
    assert short_serial.seconds / short_beside.seconds < 0.8 * serial.seconds / beside.seconds


def test_two_starved_queues_are_idle_at_the_same_time():
    (ran,) = run_lesson("feeding", only=[1], n=49152, pieces=12)
    timeline = ran.result.timeline
    one, other = (timeline.covered(row.spans) for row in timeline.rows)
    assert timeline.covered(timeline.spans) < 0.6 * (one + other)
