"""DRAM's channels and banks, with the rows that an access asks for."""

from collections import defaultdict

from explorer.drawing.access import words
from explorer.drawing.access.parts import Opened, caption, cell, idle_colour, whole
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette
from explorer.drawing.shapes import Box
from explorer.drawing.sheet import Sheet, Swatch
from explorer.engine.access import Hop, MemoryAccess, Outcome


def _by_bank(access: MemoryAccess) -> dict[tuple[int, int], list[tuple[int, Hop]]]:
    """The requests that reach DRAM, by channel and bank."""
    found = defaultdict(list)
    for index, request in enumerate(access.requests):
        if (hop := request.hops[-1]).bank is not None:
            found[hop.instance, hop.bank].append((index, hop))
    return found


def dram_verdict(access: MemoryAccess, hop: Hop) -> list[str]:
    banks, memory = _by_bank(access), access.workload.gpu.memory
    lines, channels = sum(map(len, banks.values())), len({channel for channel, _ in banks})
    who = "1 line goes" if lines == 1 else f"{lines} lines go"
    said = f"{who} to {channels} of DRAM's {memory.channels} channels"
    own = {
        Outcome.ROW_OPEN: f"; this one finds row {hop.row:,} of bank {hop.bank} open",
        Outcome.ROW_MISS: f"; bank {hop.bank} has to open row {hop.row:,} for this one",
    }
    return [said + own.get(hop.outcome, ""), said]


def dram_legend(access: MemoryAccess, palette: Palette) -> list[Swatch]:
    outcomes = {hop.outcome for hops in _by_bank(access).values() for _, hop in hops}
    return [
        *(
            Swatch(outcome, words.outcome_colour(outcome, palette), tip=words.MEANINGS[outcome])
            for outcome in sorted(outcomes)
        ),
        Swatch("not asked", idle_colour(palette), tip="Other waves may keep it busy."),
        Swatch(
            "the line followed", stroke=palette.text, tip="Click another bank to follow one of its lines."
        ),
    ]


def draw_dram(sheet: Sheet, area: Rect, access: MemoryAccess, chosen: int) -> None:
    palette, memory, banks = sheet.palette, access.workload.gpu.memory, _by_bank(access)
    said = f"{memory.kind}: {memory.channels} channels of {memory.banks} banks"
    area = caption(
        sheet, area, f"{said}. Channels work side by side; a bank has one row open at a time", said
    )
    names, area = area.columns([sheet.px(56), max(area.w - sheet.px(56), 1)])
    heads, area = area.cut_top(sheet.px(18))
    wide, tall = area.w / memory.channels, min(area.h / memory.banks, sheet.px(40))
    gap = wide // 10
    sheet.write("channel", names._replace(y=heads.y, h=heads.h), palette.muted, 0, sheet.small)
    for channel in range(memory.channels):
        x, is_asked = area.x + channel * wide, any(channel == each for each, _ in banks)
        ink = palette.text if is_asked else palette.muted
        sheet.write(str(channel), whole(x, heads.y, wide - gap, heads.h), ink, 0.5, sheet.small, is_asked)
        sheet.add(cell(x, area.y, wide - gap, tall * memory.banks, idle_colour(palette)))
    every = next(step for step in (1, 4, 8, 16, 64, 256) if step * tall >= sheet.px(14) or step == 256)
    for bank in range(memory.banks):
        y = area.y + bank * tall
        if tall >= 4:
            sheet.add(Box(whole(area.x, y + tall - 1, area.w, 1), palette.surface))
        if bank % every == 0:
            sheet.write(
                f"bank {bank}",
                whole(names.x, y, names.w, max(tall, sheet.px(12))),
                palette.muted,
                0,
                sheet.small,
            )
    for (channel, bank), hops in sorted(banks.items(), key=lambda item: chosen in dict(item[1])):
        rect = whole(area.x + channel * wide, area.y + bank * tall, wide - gap - 1, max(tall - 1, 2))
        for (index, hop), part in zip(hops, rect.columns(len(hops)), strict=True):
            sheet.add(Box(part, fill := words.outcome_colour(hop.outcome, palette)))
            sheet.spot(part, f"Channel {channel}, {words.fate(hop)[0]}", Opened("memory", index))
        rows = {hop.row for _, hop in hops}
        name = f"row {hops[0][1].row:,}" if len(rows) == 1 else f"{len(rows)} rows"
        if tall >= sheet.px(13):
            forms = [f"{name} ×{len(hops)}" if len(hops) > len(rows) else name, f"×{len(hops)}"]
            sheet.write(forms, rect, palette.ink_on(fill), 0.5, sheet.small)
        if chosen in dict(hops):
            sheet.add(Box(rect.grown(2), "", palette.text, 2, 2))
