"""Lanes fan out to the banks of the LDS, and stack up in passes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.drawing.access import words
from explorer.drawing.access.parts import cell, idle_colour, label_cell, lane_colour, lane_tip, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.shapes import Box, Line, s_curve
from explorer.drawing.sheet import Sheet, Swatch
from explorer.engine.access import MemoryAccess

_FAN = 0.2  # of the height, at least
_ROWS = 16  # fewer passes than this are no taller, so that a stack's height follows its time


@dataclass(frozen=True)
class Service:
    """One word that a bank gives in a pass. Several lanes make it a broadcast."""

    turn: int
    bank: int
    banks: int  # how many it covers
    address: int
    is_late: bool
    lanes: list[int]


def services(access: MemoryAccess) -> list[Service]:
    found: dict[tuple[int, int], Service] = {}
    for part in access.parts:
        if part.banks is None or part.turns is None or part.delays is None:
            continue
        for lane in np.flatnonzero(part.turns >= 0).tolist():
            turn, bank = int(part.turns[lane]), int(part.banks[lane])
            covered = min(max(part.size // 4, 1), access.workload.gpu.lds.banks - bank)
            fresh = Service(turn, bank, covered, int(part.addresses[lane]), bool(part.delays[lane]), [])
            found.setdefault((turn, bank), fresh).lanes.append(lane)
    return list(found.values())


def bank_verdict(access: MemoryAccess) -> list[str]:
    served, passes = services(access), words.counted(access.passes, "pass", "passes")
    active = int((access.addresses >= 0).sum())
    if access.passes > access.least_passes:
        late = sum(len(each.lanes) for each in served if each.is_late)
        cost = f"{passes} where {access.least_passes} would do"
        banks = len({each.bank for each in served if each.is_late})
        who = (
            words.counted(late, "lane") + " queue" + "s" * (late == 1)
            if len(access.parts) == 1
            else "Lanes queue"
        )
        return [f"{who} at {words.counted(banks, 'bank')}: {cost}", cost]
    if any(len(each.lanes) > 1 for each in served):
        return [f"A broadcast: lanes that want one word share it, in {passes}", f"A broadcast, in {passes}"]
    return [
        f"No conflict: {words.counted(active, 'lane')} in {passes}, and no fewer would do",
        f"No conflict: {passes}",
    ]


def bank_legend(access: MemoryAccess, palette: Palette) -> list[Swatch]:
    together = access.workload.gpu.lds.lanes_per_pass
    swatches = [
        Swatch("lane", lane_colour(palette), tip="One work-item of the wave. An inactive one is grey."),
        Swatch("word wanted", _wanted_colour(palette), tip="Under each bank lie the words that it holds."),
        Swatch("served at once", palette.units[Unit.LDS], tip=f"A pass serves up to {together} lanes."),
        Swatch("had to queue", palette.error, tip="Its bank was giving another word: a bank conflict."),
        Swatch("idle bank", idle_colour(palette), tip="It gives nothing in this pass."),
    ]
    if any(len(each.lanes) > 1 for each in services(access)):
        swatches.append(
            Swatch("broadcast", stroke=palette.text, tip="One word, read once for several lanes.")
        )
    return swatches


def draw_banks(sheet: Sheet, area: Rect, access: MemoryAccess) -> None:
    """From the top: the lanes, the banks with their words, and the passes."""
    palette, banks, margin = sheet.palette, access.workload.gpu.lds.banks, sheet.px(46)
    names, area, groups = area.columns([margin, max(area.w - 2 * margin, 1), margin])
    names, served = names._replace(w=max(names.w - sheet.px(6), 0)), services(access)
    numbers, area = area.cut_top(sheet.px(15))
    lanes, area = area.cut_top(sheet.px(16))
    rows = _word_rows(access, served)
    depth = min(len(rows) * sheet.px(9), area.h // 6) * (area.h >= sheet.px(300))
    room = max(area.h * (1 - _FAN) - depth - sheet.px(20 + 24 * bool(depth)), 0)
    pitch = max(
        min(room / max(access.passes, _ROWS), sheet.px(34)), min(room / access.passes, sheet.px(14)), 0.1
    )
    spare = room - pitch * access.passes
    fan, area = area.cut_top(round(area.h * _FAN + spare * 0.4))
    heads, area = area.cut_top(sheet.px(20))
    for name, rect in (("Lanes", lanes), ("Banks", heads)):
        sheet.write(name, names._replace(y=rect.y, h=rect.h), palette.muted, 1, sheet.small)
    lane_pitch, bank_pitch = lanes.w / access.lanes, area.w / banks
    for lane, address in enumerate(access.addresses.tolist()):
        place = (lanes.x + lane * lane_pitch, lanes.y, lane_pitch, lanes.h)
        sheet.add(cell(*place, lane_colour(palette) if address >= 0 else idle_colour(palette), 1))
        sheet.spot(whole(*place), lane_tip(access, lane))
        if lane % 8 == 0:
            number = whole(place[0], numbers.y, 8 * lane_pitch, numbers.h)
            sheet.write(str(lane), number, palette.muted, 0, sheet.px(11))
    wanted = {bank for each in served for bank in range(each.bank, each.bank + each.banks)}
    for bank in range(banks):
        place = (heads.x + bank * bank_pitch, heads.y, bank_pitch, heads.h - sheet.px(3))
        fill = _wanted_colour(palette) if bank in wanted else palette.raised
        sheet.add(cell(*place, fill, 2))
        if bank_pitch >= sheet.px(14):
            ink = palette.ink_on(fill) if bank in wanted else palette.muted
            sheet.write(str(bank), whole(*place), ink, 0.5, sheet.px(11))
    for each in served:
        for lane in each.lanes:
            start = (lanes.x + (lane + 0.5) * lane_pitch, fan.y)
            end = (heads.x + (each.bank + 0.5) * bank_pitch, fan.bottom)
            colour = palette.error if each.is_late else palette.units[Unit.LDS]
            sheet.add(Line(s_curve(start, end), colour, 1.2 * sheet.scale, True, opacity=0.65))
    if depth:
        held, area = area.cut_top(depth)
        _draw_words(sheet, names, held, access, served)
        line, area = area.cut_top(sheet.px(24))
        rule = "Each bank serves one word in a pass"
        numbered = [f"{rule}. A cell's number is its lane"] * (pitch >= sheet.px(13))
        forms = [*numbered, rule, "One word per bank per pass"]
        sheet.write(forms, line._replace(y=line.y + sheet.px(2)), palette.muted, 0, sheet.small)
    _draw_passes(sheet, names, area._replace(h=max(round(pitch * access.passes), 1)), access, served)
    _name_the_groups(sheet, groups._replace(y=area.y), pitch, access, served)


def _wanted_colour(palette: Palette) -> str:
    return mix(palette.surface, palette.units[Unit.LDS], 0.45)


def _word_rows(access: MemoryAccess, served: list[Service]) -> range:
    """LDS as rows of a word from each bank: those from the first that is wanted to the last."""
    rows = [each.address // 4 // access.workload.gpu.lds.banks for each in served]
    return range(min(rows), max(rows) + 1)


def _draw_words(sheet: Sheet, names: Rect, area: Rect, access: MemoryAccess, served: list[Service]) -> None:
    palette, banks, rows = sheet.palette, access.workload.gpu.lds.banks, _word_rows(access, served)
    wide, tall = area.w / banks, area.h / len(rows)
    sheet.write("words", names._replace(y=area.y, h=area.h), palette.muted, 1, sheet.px(11))
    sheet.add(*(cell(area.x + bank * wide, area.y, wide, area.h, palette.raised) for bank in range(banks)))
    for row in range(1, len(rows) * (tall >= 4)):
        sheet.add(Box(whole(area.x, area.y + row * tall - 1, area.w, 1), palette.surface))
    first, last = 4 * banks * rows.start, 4 * banks * rows.stop - 1
    sheet.spot(area, f"Bytes {first:,} to {last:,} of LDS. Each word lies in the next bank, going round.")
    for address, bank, covered in sorted({(each.address, each.bank, each.banks) for each in served}):
        y = area.y + (address // 4 // banks - rows.start) * tall
        sheet.add(cell(area.x + bank * wide, y, covered * wide, max(tall, 1), _wanted_colour(palette)))


def _name_the_groups(
    sheet: Sheet, area: Rect, pitch: float, access: MemoryAccess, served: list[Service]
) -> None:
    """A pass serves only some of the wave. A bracket joins the passes that those lanes need."""
    starts = sorted({each.turn for each in served if not each.is_late})
    for start, end in pairwise([*starts, access.passes]):
        lanes = [lane for each in served if start <= each.turn < end for lane in each.lanes]
        top, bottom, x = area.y + start * pitch + 1, area.y + end * pitch - 2, area.x + sheet.px(5)
        if bottom - top >= sheet.px(9):
            bracket = [(x - sheet.px(3), top), (x, top), (x, bottom), (x - sheet.px(3), bottom)]
            sheet.add(Line(bracket, sheet.palette.muted, sheet.scale))
            room = whole(x + sheet.px(4), top, area.right - x - sheet.px(4), bottom - top)
            sheet.write(f"{min(lanes)}–{max(lanes)}", room, sheet.palette.muted, 0, sheet.px(11))
            sheet.spot(room, "These lanes go to the banks together, after those above them.")
    heading = Rect(area.x + sheet.px(9), area.y - sheet.px(20), area.w - sheet.px(9), sheet.px(17))
    sheet.write("lanes", heading, sheet.palette.muted, 0, sheet.px(11))


def _draw_passes(sheet: Sheet, names: Rect, area: Rect, access: MemoryAccess, served: list[Service]) -> None:
    palette, banks = sheet.palette, access.workload.gpu.lds.banks
    pitch, bank_pitch = area.h / access.passes, area.w / banks
    every = next(step for step in (1, 2, 4, 8, 16, 32, 1 << 20) if step * pitch >= sheet.px(13) or step > 32)
    for turn in range(access.passes):
        y = area.y + turn * pitch
        if pitch >= 6:
            sheet.add(
                *(
                    cell(area.x + bank * bank_pitch, y, bank_pitch, pitch, idle_colour(palette))
                    for bank in range(banks)
                )
            )
        else:
            sheet.add(cell(area.x, y, area.w, pitch, idle_colour(palette)))
        if turn % every == 0:
            forms = [f"pass {turn + 1}"] * (not turn) + [str(turn + 1)]
            sheet.write(forms, whole(names.x, y, names.w, pitch), palette.muted, 1, sheet.px(11))
    for each in served:
        place = (area.x + each.bank * bank_pitch, area.y + each.turn * pitch, each.banks * bank_pitch, pitch)
        fill, rect = palette.error if each.is_late else palette.units[Unit.LDS], whole(*place)
        sheet.add(cell(*place, fill))
        if len(each.lanes) > 1:
            sheet.add(Box(rect, "", palette.text, 0, 2 if pitch >= 8 else 1))
        label_cell(sheet, f"×{len(each.lanes)}" if len(each.lanes) > 1 else str(each.lanes[0]), rect, fill)
        lanes = (
            ", ".join(map(str, each.lanes))
            if len(each.lanes) <= 8
            else f"{each.lanes[0]} and {len(each.lanes) - 1} more"
        )
        who = f"lane{'s' * (len(each.lanes) > 1)} {lanes}"
        sheet.spot(
            rect, f"Pass {each.turn + 1}: bank {each.bank} serves byte {each.address:,} of LDS for {who}."
        )
