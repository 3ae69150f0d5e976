import pytest

from explorer.drawing.live_facts import is_simulated
from explorer.drawing.power_overlay import power_overlay
from explorer.drawing.shapes import Text
from explorer.gui import theme


def test_the_switch_throttles_the_run_and_every_view_follows(app):
    session = app.window.session
    session.document.change(overrides={"power.limit_watts": 5, "power.interval_ns": 200})
    session.rebuild()
    free = app.settle().run().result
    view = app.view("Power")
    assert not view.switch.isChecked() and "estimate" in view.total.toolTip()
    assert sum(bar.share for bar in view.bars.bars) == pytest.approx(1)
    view.switch.click()
    held = app.settle().window.session.run.result
    assert view.switch.isChecked() and held.cycles < free.cycles and held.seconds > free.seconds

    app.seek(held.cycles).seek(held.cycles * 9 // 10)
    assert session.moment.activity.clock_hz == pytest.approx(300e6)
    chip = app.view("Chip")
    chip.watts.click()
    canvas = chip.diagram.canvas
    (block,) = (each for each in canvas.scene.blocks if each.topic == "power")
    assert is_simulated(block) and "300 MHz" in canvas.stage.readings[block].notes[0]
    shapes = power_overlay(canvas.scene, theme.current(), canvas.moment)
    assert canvas.shows_watts and sum(isinstance(each, Text) and " W" in each.text for each in shapes) > 32

    app.choose_gpu("hd5870")
    assert not app.view("Power").switch.isEnabled() and "no power limiter" in view.switch.toolTip()
