"""Simulated against measured, as an SVG: a panel for each GPU, and a dot for each scored row."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from explorer.hardware import load_gpu
from explorer.validation.scoring import TARGETS, Row, mean_errors

_WIDTH, _LEFT, _RIGHT, _TOP = 900, 250, 30, 64
_LINE, _HEADING = 20, 34
_REACH = 0.75  # the largest error on the axis; a dot beyond it sits at the edge
_COLOURS = {"fitted": "#0072b2", "set aside": "#d55e00"}
_INK, _FAINT = "#222222", "#777777"


def _x(error: float) -> float:
    return _LEFT + (min(max(error / _REACH, -1), 1) + 1) / 2 * (_WIDTH - _LEFT - _RIGHT)


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = _INK, weight: int = 400) -> str:
    style = f'text-anchor="{anchor}" fill="{colour}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(text)}</text>'


def _dot(row: Row, y: int) -> str:
    measurement = row.measurement
    values = f"{row.simulated:.4g} simulated, {measurement.measured:g} {measurement.unit} measured"
    title = escape(f"{measurement.what}: {values}")
    paint = f'r="4.5" fill="{_COLOURS[measurement.group]}" fill-opacity="0.65"'
    return f'<circle cx="{_x(row.error or 0):.1f}" cy="{y - 4}" {paint}><title>{title}</title></circle>'


def error_plot(rows: Sequence[Row]) -> str:
    scored = [row for row in rows if row.measurement.group in TARGETS]
    means, marks, y = mean_errors(scored), [], _TOP
    for gpu, of_gpu in groupby(scored, lambda row: row.measurement.gpu):
        y += _HEADING
        summary = ", ".join(
            f"{means[gpu, group][1]:.1%} {group}" for group in TARGETS if (gpu, group) in means
        )
        marks.append(_text(12, y, load_gpu(gpu).short_name, weight=700))
        marks.append(_text(_WIDTH - _RIGHT - 4, y, summary, "end", _FAINT))
        for family, members in groupby(of_gpu, lambda row: row.measurement.family):
            y += _LINE
            marks += [_text(24, y, family), *(_dot(row, y) for row in members)]
    bottom = y + _LINE
    frame = [
        f'<rect width="{_WIDTH}" height="{bottom + 10}" fill="white"/>',
        f'<path d="M{_x(-0.1):.1f} {_TOP}H{_x(0.1):.1f}V{bottom}H{_x(-0.1):.1f}Z" fill="#eef2f5"/>',
        _text(12, 24, "Simulated against measured", weight=700),
        _text(_LEFT, 24, "● fitted", colour=_COLOURS["fitted"]),
        _text(_LEFT + 80, 24, "● set aside", colour=_COLOURS["set aside"]),
        _text(
            _WIDTH - _RIGHT, 24, "Band: within 10%. Figures: mean error of microbenchmarks.", "end", _FAINT
        ),
    ]
    for percent in range(-75, 76, 25):
        x, stroke = _x(percent / 100), "#dddddd" if percent else _FAINT
        frame.append(f'<path d="M{x:.1f} {_TOP}V{bottom}" stroke="{stroke}"/>')
        frame.append(_text(x, _TOP - 8, f"{percent:+}%" if percent else "equal", "middle", _FAINT))
    size = f'width="{_WIDTH}" height="{bottom + 10}" viewBox="0 0 {_WIDTH} {bottom + 10}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *frame, *marks, "</svg>\n"])
