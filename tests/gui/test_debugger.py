import numpy as np
import pytest
from PySide6.QtCore import QPoint

from explorer.engine import Simulation
from explorer.engine import replay as engine_replay
from explorer.engine.replay import Checkpoints, Follower
from explorer.gui.state import replay
from explorer.gui.state.playback import FLAT_OUT, Playback
from explorer.gui.timeline.rows import awaited
from explorer.isa import Kind


def test_seeking_back_gives_what_running_there_gives(app):
    run = app.run()
    issue = app.session.replay.trace.issues[-20]
    app.session.debugger.show(issue)
    frame = app.seek(issue["cycle"] + 1).session.replay.frame
    straight = Simulation(run.prepared.workload, trace=True)  # untraced, arithmetic may run ahead
    while straight.cycle < frame.cycle:
        straight.advance(frame.cycle)
    assert np.array_equal(frame.totals.values, straight.activity().values)
    assert np.array_equal(frame.registers.vector, straight.registers(0, issue["simd"], issue["slot"]).vector)


def test_checkpoints_keep_to_their_budget_and_restore_exactly(app):
    run = app.run()
    simulation, totals = run.new_simulation(), {}
    checkpoints = Checkpoints(budget_bytes=5 * simulation.checkpoint().nbytes + (8 << 20), seconds_apart=0)
    while not simulation.finished:
        checkpoints._due = 0
        checkpoints.offer(simulation)
        simulation.advance(simulation.cycle + 97)
        totals[simulation.cycle] = simulation.activity().values.copy()
        assert checkpoints.nbytes <= checkpoints._budget_bytes
    assert checkpoints.before(simulation.cycle).cycle > 0
    follower = Follower(run.new_simulation, checkpoints)
    for cycle in np.random.default_rng(0).permutation(list(totals))[:12].tolist():
        assert np.array_equal(follower.reach(cycle, lambda: True).activity().values, totals[cycle])


def test_a_run_too_long_to_trace_whole_is_traced_around_the_cursor(app, monkeypatch):
    whole = app.fill("parameters.n", 1 << 17).run().latest.trace.issues
    monkeypatch.setattr(engine_replay, "MOST_ISSUES", len(whole) // 4)
    monkeypatch.setattr(replay, "LOOK_BACK_CYCLES", 100)
    app.session.start()
    for issue in (whole[-10], whole[10], whole[len(whole) // 2]):
        part = app.settle().seek(issue["cycle"]).session.replay.trace
        assert part.start <= issue["cycle"] <= part.end and len(part.issues) < len(whole)
        assert np.array_equal(
            part.issues, whole[(whole["cycle"] >= part.start) & (whole["cycle"] < part.end)]
        )
    assert "move the cursor" in app.view("Waves").timeline.scene.remark


def test_stepping_walks_one_wave_through_its_listing_and_back(app):
    run = app.run()
    app.seek(0)
    listing = [each.listing_line for each in run.programs[0].instructions]
    visited = [
        (app.command("Step an instruction").session.selection.listing_line, app.session.playback.cycle)
        for _ in range(6)
    ]
    assert [line for line, _ in visited] == listing[:6]
    assert run.programs[0].instructions[app.session.replay.frame.wave.pc].listing_line == listing[5]
    app.command("Back an instruction")
    assert (app.session.selection.listing_line, app.session.playback.cycle) == visited[-2]
    assert app.command("Step a cycle").session.replay.frame.cycle == visited[-2][1] + 1
    before = app.session.selection.source_line
    assert app.command("Step a source line").session.selection.source_line not in (0, before)


def test_playback_halts_at_a_breakpoint_and_the_registers_show_the_lanes(app):
    source = app.view("Source").editor
    source.go_to(6)
    app.command("Toggle breakpoint")
    app.session.playback.set_speed(FLAT_OUT)
    app.click(app.window.toolbar.run_button)
    app.wait(lambda: app.session.selection.wave is not None)
    app.settle()
    assert not app.session.playback.playing and not app.session.playback.at_end
    assert app.session.selection.source_line == source.wave_line == 6
    table, wave = app.view("Registers").table, app.session.replay.frame.wave
    first = wave.group[0] * 128 + wave.wave_in_group * 64
    rows = [
        [int(table.cell(row, lane).text) for lane in range(64)] for row in range(table.model().rowCount())
    ]
    assert any(
        row in rows for row in (list(range(first, first + 64)), list(range(4 * first, 4 * first + 256, 4)))
    )


def test_breakpoints_move_with_their_lines(app):
    editor = app.view("Source").editor
    editor.toggle_breakpoint(6)
    editor.go_to(1)
    editor.insertPlainText("\n\n")
    assert app.settle().session.debugger.source_breakpoints == {8}


def test_a_click_in_the_timeline_selects_the_wave_the_instruction_and_the_line(app):
    run = app.run()
    timeline = app.view("Waves").timeline
    row = timeline.scene.rows[0]
    index = int(np.flatnonzero(row.kinds == Kind.STORE)[0])
    issue = row.issues[index]
    timeline.show_cycles(issue["cycle"] - 10, 40)
    geometry = timeline.measure()
    app.click(
        timeline.viewport(), pos=QPoint(int(geometry.x(issue["cycle"] + 0.5)), int(geometry.tops[0] + 3))
    )
    selection = app.settle().session.selection
    assert (selection.wave, selection.source_line) == (issue["wave"], 6)
    assert "buffer_store" in app.view("ISA").editor.textCursor().block().text()
    waits = [awaited(row, each, run.programs) for each in range(index)]
    assert Kind.LOAD in [row.kinds[each] for each in waits if each is not None]


def test_default_playback_takes_ten_seconds_and_replays(qtbot):
    playback = Playback()
    playback.extend(50_000, 50_000, complete=True)
    playback.play()
    playback.pass_time(4)
    assert playback.cycle == 20_000
    playback.set_speed(1)
    playback.pass_time(0.6)
    playback.pass_time(0.6)
    assert playback.cycle == 20_001
    playback.set_speed(FLAT_OUT)
    playback.pass_time(0)
    assert playback.at_end and not playback.playing
    playback.play()
    assert playback.cycle == 0 and playback.playing
    playback.pause()


@pytest.mark.parametrize("speed", [None, FLAT_OUT])
def test_the_cursor_waits_for_the_simulation(qtbot, speed):
    playback = Playback()
    playback.extend(300, 50_000, complete=False)
    playback.set_speed(speed)
    playback.pass_time(5)
    assert playback.cycle == 300 and not playback.at_end


def test_fitted_playback_hurries_through_the_launch(qtbot):
    playback = Playback()
    playback.reset(lead_in=6000)
    playback.extend(7000, 7000, complete=True)
    playback.pass_time(0.5)
    playback.pass_time(5)
    assert playback.cycle == 6500


def test_the_diagram_and_the_selected_wave_lead_to_each_other(app):
    app.run()
    diagram, issues = app.view("Chip").diagram, app.session.replay.trace.issues
    issue = issues[issues["simd"] != issues[0]["simd"]][3]
    diagram.set_place(f"cu0/simd{issues[0]['simd']}")
    app.session.debugger.go_to(issue)
    assert app.settle() and diagram.place == f"cu0/simd{issue['simd']}"
    app.session.selection.select_wave(None)
    slots = [block for block in diagram.canvas.scene.blocks if block.topic == "wave_slot"]
    app.click(diagram.canvas, pos=diagram.canvas.centre_of(slots[issue["slot"]]).toPoint())
    assert app.session.selection.wave == issue["wave"]
