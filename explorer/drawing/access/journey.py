"""An access's requests on their way over the chip and back, above the waterfall of one of them."""

from dataclasses import replace

from explorer.drawing.access import words
from explorer.drawing.access.chip_map import ChipMap
from explorer.drawing.access.legs import Trip, followed, lane_arrivals, trips
from explorer.drawing.access.parts import cell, headed, idle_colour, lane_colour
from explorer.drawing.access.waterfall import EXTRA_ROWS, ROW, Waterfall
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, mix
from explorer.drawing.place import cu_word
from explorer.drawing.shapes import Picture, Shape, Size
from explorer.drawing.sheet import Sheet, Swatch
from explorer.drawing.typeface import text_width
from explorer.engine.access import Hop, MemoryAccess, Outcome
from explorer.hardware.gpu import CACHE_LEVELS

_LEAST_CHIP = 150  # pixels high, below which the waterfall stands alone
_NOTABLE_QUEUE = 0.3  # of the wait


class Journey:
    """`picture` stays the same through the wait. `at` gives what is drawn over it in a cycle."""

    def __init__(
        self, access: MemoryAccess, size: Size, palette: Palette, scale: float = 1, picked: int | None = None
    ) -> None:
        self._access, every = access, trips(access)
        self._chip: ChipMap | None = None
        self._waterfall: Waterfall | None = None
        chosen = followed(access, picked) if every else 0
        verdict = _verdict(access, every[chosen]) if every else ["No lane touches memory"]
        self._sheet = sheet = headed(words.title(access), verdict, words.whose(access), size, palette, scale)
        left = sheet.body.x + round(text_width(words.whose(access)[0], sheet.small)) + sheet.px(16)
        self._register = Rect(left, sheet.body.y - sheet.px(26), sheet.body.right - left, sheet.px(18))
        self._arrivals = lane_arrivals(access).tolist()
        if every:
            sheet.legend(_legend(every, palette))
            height = sheet.px(ROW * (max(map(len, every)) + EXTRA_ROWS))
            above, below = sheet.body.cut_top(max(sheet.body.h - height, 0))
            if above.h >= _LEAST_CHIP and above.w >= 2 * _LEAST_CHIP:
                self._chip = ChipMap(sheet, above._replace(h=above.h - sheet.px(10)), access, every, chosen)
            else:
                below = sheet.body
            rows = len(every[chosen]) + EXTRA_ROWS
            below = below._replace(h=min(below.h, sheet.px(ROW * rows * (1 if self._chip else 1.5))))
            self._waterfall = Waterfall(sheet, below, access, every, chosen)
        self.picture = sheet.picture()

    def is_under_way(self, cycle: int | None) -> bool:
        return cycle is not None and 0 < cycle - self._access.issued < self._access.cycles

    def at(self, cycle: int | None) -> list[Shape]:
        """Outside the wait, the whole journey."""
        sheet = Sheet("", (0, 0), self._sheet.palette, self._sheet.scale)
        is_moving = self.is_under_way(cycle)
        cycle = cycle if cycle and is_moving else self._access.issued + self._access.cycles
        if self._chip:
            self._chip.draw_at(sheet, cycle, is_moving)
        if self._waterfall and is_moving:
            self._waterfall.draw_cursor(sheet, cycle)
            self._draw_register(sheet, cycle)
        return sheet.shapes[1:]

    def _draw_register(self, sheet: Sheet, cycle: int) -> None:
        """A cell for each lane, which fills when its line is back."""
        palette, access, area = sheet.palette, self._access, self._register
        pitch = min(sheet.px(8), (area.w - sheet.px(130)) // access.lanes)
        if name := words.register(access):
            cells = access.lanes * pitch * (pitch >= 3 and not words.is_scalar(access))
            label = area._replace(w=area.w - cells - sheet.px(6))
            sheet.write(f"{name} is pending", label, anchor=1, bold=True)
            pending = mix(palette.surface, palette.units[words.unit(access)], 0.45)
            for lane, arrival in enumerate(self._arrivals if cells else ()):
                fill = idle_colour(palette) if arrival < 0 else palette.text if arrival <= cycle else pending
                sheet.add(cell(area.right - cells + lane * pitch, area.y + 2, pitch, area.h - 4, fill))


def draw_journey(
    access: MemoryAccess,
    size: Size,
    palette: Palette,
    scale: float = 1,
    picked: int | None = None,
    cycle: int | None = None,
) -> Picture:
    """`picked` is the request to follow; by default, the one that ends last."""
    journey = Journey(access, size, palette, scale, picked)
    return replace(journey.picture, shapes=journey.picture.shapes + journey.at(cycle))


def _verdict(access: MemoryAccess, trip: Trip) -> list[str]:
    gpu, last, cycles = access.workload.gpu, trip[-1], trip[-1].left - access.issued
    who = f"The {words.noun(access)}" if trip is access.waterfall else "This line"
    level, took = words.level_name(last.level), words.counted(cycles, "cycle")
    if last.outcome == Outcome.MERGE:
        said = f"{who} waits at {level} for a line that is already on its way: {took}"
    elif last.outcome == Outcome.POSTED or (last.ways and words.verb(access) == "write"):
        said = f"{who} is taken by {level} in {took}"
    elif last.outcome == Outcome.HIT:
        said = f"{who} hits in {level}, and is back in {took}"
    elif last.level == "lds":
        passes = words.counted(access.passes, "pass", "passes")
        said = f"{who} stays in the {cu_word(gpu)}, and takes {passes} of its LDS in {took}"
    else:
        said = f"{who} goes {'over' if last.level in gpu.links else 'to'} {level} and back in {took}"
    if access.workload.hive > 1 and (owner := _owner(access, last)) is not None:
        said = f"{who} goes over {level} to GPU {owner}, which serves it, and is back in {took}"
    forms, worst = [said, f"{who} takes {took}"], max(trip, key=lambda hop: hop.queued)
    if worst.queued > _NOTABLE_QUEUE * cycles and worst.outcome != Outcome.MERGE:
        queue = f", {worst.queued:,} of them queued at {words.place(worst, gpu)}"
        return [said + queue, forms[1] + queue, *forms]
    return forms


def _owner(access: MemoryAccess, hop: Hop) -> int | None:
    """The GPU at the far end of a fabric link. PCIe leads to them all, and to the host."""
    own = access.workload.dispatches[access.dispatch].gpu
    return hop.instance + (hop.instance >= own) if hop.level == "peer_link" else None


def _legend(every: list[Trip], palette: Palette) -> list[Swatch]:
    hops = [hop for trip in every for hop in trip]
    outcomes: dict[str, list[Outcome]] = {}
    for outcome in Outcome:
        if outcome != Outcome.SERVED and any(hop.outcome == outcome for hop in hops):
            outcomes.setdefault(words.outcome_colour(outcome, palette), []).append(outcome)
    served = {
        palette.levels[hop.level]: "a cache" if hop.level in CACHE_LEVELS else words.level_name(hop.level)
        for hop in hops
        if hop.served
    }
    return [
        Swatch(
            "request", lane_colour(palette), tip="One for each cache line. The thick way is the one below."
        ),
        Swatch("answer", palette.text, tip="The data, or word that a write was taken, on its way back."),
        *(
            Swatch(", ".join(same), colour, tip=" ".join(words.MEANINGS[each] for each in same))
            for colour, same in outcomes.items()
        ),
        Swatch("queued", palette.error, tip=words.QUEUED),
        *(Swatch(f"served by {name}", colour, tip=words.SERVED) for colour, name in served.items()),
    ]
