from dataclasses import replace

import numpy as np
from pytest import approx

import explorer
from explorer.experiment import open_experiment
from explorer.experiment.model import ImageSettings
from tests.lessons.running import first, run_lesson

LINES, INSTRUCTIONS = "Lines from L2", "Vector instructions per wave"


def turned_by_numpy(picture, degrees):
    side, angle = len(picture), np.radians(degrees)
    y, x = np.indices((side, side)) + 0.5 - side / 2
    (left, across), (top, down) = (
        np.divmod(each + side / 2 - 0.5, 1)
        for each in (np.cos(angle) * x - np.sin(angle) * y, np.sin(angle) * x + np.cos(angle) * y)
    )
    return sum(
        picture[(top + dy).clip(0, side - 1).astype(int), (left + dx).clip(0, side - 1).astype(int)]
        * (abs(1 - dx - across) * abs(1 - dy - down))[..., None]
        for dy, dx in np.ndindex(2, 2)
    )


def test_tiles_save_lines_down_a_column_and_the_filters_save_instructions():
    buffer, image, by_hand, in_unit = runs = run_lesson("textures", side=512)
    pictures = [each.result.outputs["turned"].astype(int) for each in runs]
    assert np.array_equal(*pictures[:2])
    assert abs(pictures[2] - turned_by_numpy(first(buffer, "picture"), 80)).max() < 0.51
    assert abs(pictures[2] - pictures[3]).max() == 1
    assert buffer[LINES] > 0.9 * 512**2 > 3 * image[LINES] and buffer["Time"] > 4 * image["Time"]
    assert by_hand[INSTRUCTIONS] > in_unit[INSTRUCTIONS] + 48 and by_hand["Time"] > 4 * in_unit["Time"]
    assert in_unit[LINES] < 1.4 * image[LINES] and in_unit["Filters busy"] > 10 > by_hand["Filters busy"]
    assert [each.result.counters["Texels"] / 512**2 for each in (image, in_unit)] == [1, 4]
    assert "narrow accesses" not in [each.kind for each in in_unit.result.findings]

    steps = open_experiment("textures").lesson.steps
    lines = [
        len(each.result.access(step.line, wave=2052).requests)  # from the middle, as the steps' own wave is
        for each, step in zip((buffer, image, in_unit), steps, strict=False)
    ]
    assert lines[0] > 60 and 64 / lines[1] == approx(4, abs=0.6) and lines[2] < 1.5 * lines[1]


def test_what_it_says_to_try():
    buffer, image = run_lesson("textures", side=256, degrees=0, only=[0, 1])
    assert image[LINES] == approx(4 * buffer[LINES], rel=0.05)
    lesson = open_experiment("textures:tiled-image")
    picture = replace(lesson.buffers["picture"], image=ImageSettings(tiled=False))
    untiled = explorer.run(
        replace(lesson, buffers={**lesson.buffers, "picture": picture}), parameters={"side": 256}
    )
    assert untiled.counters["TCP_TCC_READ_REQ"] > 2 * image[LINES]
