"""A dispatch's work-groups: which CU ran each, when, and for how long."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.bitmaps import bitmap
from explorer.drawing.geometry import Rect
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.place import cu_word
from explorer.drawing.shapes import Box, Picture, Size, Spot, Text
from explorer.drawing.sheet import Sheet
from explorer.drawing.typeface import text_width
from explorer.engine.workload import Dispatch
from explorer.hardware import Gpu

TITLE = "Where and when each work-group ran"
_SHADES = 24
_MOST_BOXES = 2048  # a map of more cells is a bitmap
_MOST_BARS = 2000
_MOST_STRETCH = 16  # a grid whose sides differ more is wrapped, like one with a single dimension
Indices = NDArray[np.int64]


class Visit(NamedTuple):
    """What a click reports."""

    cu: int
    cycle: int


@dataclass(frozen=True, eq=False)
class GridRun:
    gpu: Gpu
    dispatch: Dispatch
    log: NDArray[np.void]  # from `Simulation.group_log`; it has at least one row
    cycle: int  # how far the run has got
    is_partial: bool = False  # a shader ran more waves than its log holds

    @cached_property
    def grid(self) -> tuple[int, ...]:
        """An indirect dispatch states only a limit, and a shader has as many waves as ran."""
        if self.dispatch.indirect or self.dispatch.stage:
            return tuple(int(self.log[axis].max()) + 1 for axis in "xyz")
        return self.dispatch.grid

    @property
    def groups(self) -> int:
        return self.grid[0] * self.grid[1] * self.grid[2]

    @cached_property
    def cus_per_host(self) -> int:
        """A host is what holds a whole group: a CU, or on RDNA usually a WGP of two."""
        return self.gpu.cu.cus_per_wgp if self.dispatch.demand.wgp_mode else 1

    @property
    def host_word(self) -> str:
        return "WGP" if self.cus_per_host > 1 else cu_word(self.gpu)

    @property
    def host_count(self) -> int:
        return ceil(self.gpu.chip.compute_units / self.cus_per_host)

    @cached_property
    def hosts(self) -> Indices:
        return self.log["cu"].astype(np.int64) // self.cus_per_host

    @cached_property
    def engines(self) -> list[range]:
        """The hosts in each shader engine."""
        share = self.cus_per_host
        return [range(cus.start // share, ceil(cus.stop / share)) for cus in self.gpu.topology.engines]

    @cached_property
    def numbers(self) -> Indices:
        x, y, z = (self.log[axis].astype(np.int64) for axis in "xyz")
        numbers: Indices = x + self.grid[0] * (y + self.grid[1] * z)
        return numbers

    @cached_property
    def starts(self) -> Indices:
        return self.log["start"].astype(np.int64)

    @cached_property
    def ends(self) -> Indices:
        """A group that is still running counts up to the present."""
        return np.where(self.log["end"] > 0, self.log["end"], self.cycle).astype(np.int64)

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.starts.min()), int(max(self.ends.max(), self.starts.min() + 1))

    @cached_property
    def stride(self) -> int:
        """The log of a very large grid holds one group in so many."""
        return int(self.numbers[1] - self.numbers[0]) if len(self.log) > 1 else 1

    def cells(self, width: int, height: int) -> Indices:
        """The grid in at most so many cells, each a row of the log or -1. Layers in z go downwards."""
        across, down = self.grid[0], self.grid[1] * self.grid[2]
        if min(across, down) == 1 or max(across / down, down / across) > _MOST_STRETCH:
            across = 2 ** round(np.log2(sqrt(self.groups * max(width, 1) / max(height, 1)) + 1))
            across = min(across, self.groups)
            down = ceil(self.groups / across)
        xs, ys = (
            np.arange(min(count, most)) * count // min(count, most)
            for count, most in ((across, max(width, 1)), (down, max(height, 1)))
        )
        wanted = xs + across * ys[:, None]
        rows = np.searchsorted(self.numbers, wanted, "right") - 1
        return np.where((wanted < self.groups) & (wanted < self.numbers[rows] + self.stride), rows, -1)

    def residents(self, steps: int) -> NDArray[np.float64]:
        """By host and by equal step of `span`: the mean number of groups that it held."""
        first, last = self.span
        changes = np.zeros((self.host_count, steps + 2))
        for cycles, sign in ((self.starts, 1), (self.ends, -1)):
            part, step = np.modf((cycles - first) * steps / (last - first))
            np.add.at(changes, (self.hosts, step.astype(int)), sign * (1 - part))
            np.add.at(changes, (self.hosts, step.astype(int) + 1), sign * part)
        held: NDArray[np.float64] = changes.cumsum(axis=1)[:, :steps].round(6) * self.stride
        return held

    def describe(self, row: int) -> tuple[str, Visit]:
        group, start, end = self.log[row], int(self.starts[row]), int(self.ends[row])
        name = ", ".join(str(group[axis]) for axis in "xyz"[: self.dispatch.dimensions])
        until = f"to {end:,}: {end - start:,} cycles" if group["end"] else "on"
        name = f"Wave {name}" if self.dispatch.stage else f"Group ({name})"
        words = f"{name} ran on {self.host_word} {self.hosts[row]}\nfrom cycle {start:,} {until}"
        return words, Visit(int(group["cu"]), (start + end) // 2)


def grid_map(run: GridRun, cu: int, size: Size, palette: Palette, scale: float) -> Picture:
    """`cu` is the one whose groups are shown in a row."""
    return GridMap(run, cu, size, palette, scale).picture


class GridMap:
    def __init__(self, run: GridRun, cu: int, size: Size, palette: Palette, scale: float) -> None:
        self.run, self.host = run, cu // run.cus_per_host
        self.sheet = sheet = Sheet(TITLE, size, palette, scale)
        self.maps: list[Rect] = []  # each shows `cells`
        self.timelines: list[Rect] = []  # each spans `run.span`
        count = " × ".join(f"{each:,}" for each in run.grid[: run.dispatch.dimensions])
        used = f"{len(np.unique(run.hosts))} of {run.host_count} {run.host_word}s"
        note = "A cell is a work-group" if run.stride == 1 else f"One group in {run.stride} is shown"
        groups = f"{count} group{'s' * (run.groups > 1)} of {run.dispatch.group_size}"
        if stage := run.dispatch.stage:
            note = "A cell is a wave, in the order of their starts"
            groups = f"{count} wave{'s' * (run.groups > 1)} of the {stage} shader"
            groups = f"The first {groups}" if run.is_partial else groups
        sheet.heading(f"{groups} on {used}" if run.stride == 1 else groups, note)
        has_room = sheet.body.h >= sheet.px(140)
        upper, lower = sheet.body.rows([1, 1.1 * has_room], sheet.px(10))
        self._maps(upper)
        if has_room:
            every, one = lower.columns(2, sheet.px(16))
            self._every_host(every)
            self._one_host(one)
        self.picture = sheet.picture()

    def _caption(self, rect: Rect, title: str, *notes: str) -> Rect:
        sheet = self.sheet
        line, rest = rect.cut_top(sheet.px(18))
        used = sheet.write(title + "…", line, bold=True) + sheet.px(8)
        sheet.write(
            notes, line._replace(x=line.x + used, w=line.w - used), sheet.palette.muted, 0, sheet.small
        )
        return rest

    def _ramp(self, hue: str) -> list[str]:
        palette = self.sheet.palette
        lower = [mix(palette.surface, hue, share) for share in np.linspace(0.2, 1, _SHADES - 6)]
        return lower + [mix(hue, palette.text, share) for share in np.linspace(0.1, 0.6, 6)]

    def _hue(self, host: int) -> str:
        """That of its shader engine. Oranges are left to the map of how long groups ran."""
        series = self.sheet.palette.series
        hues = series[1:8] + series[9:]
        return hues[self.run.gpu.topology.engine_of(host * self.run.cus_per_host) % len(hues)]

    @cached_property
    def _host_colours(self) -> list[str]:
        """A hue for each shader engine, which grows stronger along its hosts."""
        palette = self.sheet.palette
        return [
            mix(
                palette.surface,
                self._hue(hosts.start),
                0.45 + 0.55 * (n + 1) / len(hosts),
            )
            for hosts in self.run.engines
            for n in range(len(hosts))
        ]

    def _maps(self, rect: Rect) -> None:
        sheet, run, palette, word = self.sheet, self.run, self.sheet.palette, self.run.host_word
        lives = run.ends - run.starts
        first, last, longest = run.span[0], int(run.starts.max()), int(lives.max())
        by_start, by_life = self._ramp(palette.units[Unit.CONTROL]), self._ramp(palette.accent)
        last_host = f"{run.host_count - 1}"
        maps = [
            ("Where", (f"its {word}; a hue per shader engine", f"its {word}"), f"{word} 0", last_host),
            ("When", ("the cycle in which it started", "its start"), f"cycle {first:,}", f"{last:,}"),
            ("How long", ("from its start to its end", "it ran"), "0", f"{longest:,} cycles"),
        ]
        shades = [run.hosts, _shade(run.starts - first, last - first), _shade(lives, longest)]
        parts = rect.columns(3, sheet.px(16))
        for (title, notes, low, high), shade, colours, part in zip(
            maps, shades, (self._host_colours, by_start, by_life), parts, strict=True
        ):
            part = self._caption(part._replace(w=min(each.w for each in parts)), title, *notes)
            area, key = part.cut_top(max(part.h - sheet.px(18), 0))
            if area.is_empty:
                continue
            self.cells = cells = run.cells(area.w, area.h)
            self.maps.append(area)
            self._raster(area, np.where(cells < 0, -1, shade[cells]), colours)
            self._key(key, low, high, colours)
            sheet.spots.append(Spot(area, find=self._group_at))
        if self.maps:
            self._number_cells(self.maps[0])

    def _group_at(self, across: float, down: float) -> Spot | None:
        row = int(self.cells[int(down * self.cells.shape[0]), int(across * self.cells.shape[1])])
        return None if row < 0 else Spot(self.sheet.page, *self.run.describe(row))

    def _number_cells(self, area: Rect) -> None:
        """Writes each group's host in its cell, if they are large enough."""
        sheet, (down, across) = self.sheet, self.cells.shape
        widest = text_width(str(self.run.host_count - 1), sheet.small)
        if area.h / down < sheet.small + 2 or area.w / across < widest + 4:
            return
        for (y, x), row in np.ndenumerate(self.cells):
            if row >= 0:
                host = int(self.run.hosts[row])
                middle = area.x + (x + 0.5) * area.w / across, area.y + (y + 0.5) * area.h / down
                sheet.add(
                    Text(str(host), *middle, sheet.small, sheet.palette.ink_on(self._host_colours[host]))
                )

    def _raster(self, area: Rect, shades: Indices, colours: list[str]) -> None:
        """`shades` are indices of `colours`, or -1 for nothing."""
        sheet, (down, across) = self.sheet, shades.shape
        colours = [*colours, sheet.palette.raised]
        if shades.size > _MOST_BOXES:
            table = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)
            sheet.add(bitmap(area, table[shades]))
            return
        xs = [area.x + round(x * area.w / across) for x in range(across + 1)]
        ys = [area.y + round(y * area.h / down) for y in range(down + 1)]
        gap = int(min(area.w / across, area.h / down) >= 6)
        for y, line in enumerate(shades.tolist()):
            for x, shade in enumerate(line):
                sheet.add(
                    Box(Rect(xs[x], ys[y], xs[x + 1] - xs[x] - gap, ys[y + 1] - ys[y] - gap), colours[shade])
                )

    def _key(self, rect: Rect, low: str, high: str, colours: list[str]) -> None:
        sheet, muted = self.sheet, self.sheet.palette.muted
        if text_width(low + high, sheet.small) + sheet.px(24) > rect.w:
            return
        left = sheet.write(low, rect, muted, 0, sheet.small) + sheet.px(5)
        right = sheet.write(high, rect, muted, 1, sheet.small) + sheet.px(5)
        strip = Rect(rect.x + left, rect.y + (rect.h - sheet.px(6)) // 2, rect.w - left - right, sheet.px(6))
        sheet.add(*map(Box, strip.columns(len(colours)), colours))

    def _time_axis(self, rect: Rect, indent: int) -> tuple[Rect, Callable[[Any], Any]]:
        """Labels the cycles along the foot. Returns the room above, and where a cycle lies in it."""
        sheet, (first, last) = self.sheet, self.run.span
        area = Rect(rect.x + indent, rect.y, max(rect.w - indent, 1), max(rect.h - sheet.px(17), 1))

        def place(cycle: Any) -> Any:
            return area.x + (cycle - first) * area.w / (last - first)

        least = (last - first) * (text_width(f"{last:,}", sheet.small) + sheet.px(18)) / area.w
        power = 10 ** max(floor(log10(least)), 0)
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        foot = Rect(area.x, area.bottom + sheet.px(3), area.w, sheet.px(14))
        free = area.x + sheet.write("cycle", foot, sheet.palette.muted, 0, sheet.small) + sheet.px(6)
        for cycle in range(ceil(first / step) * step, last + 1, step):
            label = Text(f"{cycle:,}", place(cycle), foot.y + foot.h / 2, sheet.small, sheet.palette.muted)
            if free + label.width / 2 <= label.x <= area.right - label.width / 2:
                sheet.add(label, Box(Rect(round(label.x), area.bottom, 1, sheet.px(3)), label.colour))
        self.timelines.append(area)
        return area, place

    def _every_host(self, rect: Rect) -> None:
        sheet, run, palette, word = self.sheet, self.run, self.sheet.palette, self.run.host_word
        indent, (first, last) = sheet.px(26), run.span
        held = run.residents(max(rect.w - indent, 1))
        hosts, steps, most = *held.shape, max(held.max(), 1e-9)
        notes = (
            f"stronger with more groups, up to {ceil(most)} at once",
            f"up to {ceil(most)} groups at once",
        )
        if run.stride > 1:
            notes = ("stronger with more groups, going by the sample", "going by the sample")
        area, _ = self._time_axis(self._caption(rect, f"Every {word}", *notes), indent)
        levels = 8
        colours = [
            mix(palette.raised, self._hue(host), share)
            for host in range(hosts)
            for share in np.linspace(0.25, 1, levels)
        ]
        shades = np.ceil(held / most * levels).astype(np.int64) - 1
        shades = np.where(shades < 0, -1, shades + levels * np.arange(hosts)[:, None])
        self._raster(area, shades, colours)
        top, bottom = (area.y + round(host * area.h / hosts) for host in (self.host, self.host + 1))
        sheet.add(Box(Rect(area.x - 1, top - 1, area.w + 2, bottom - top + 2), stroke=palette.text))
        taken: list[float] = []
        for host in (self.host, *(engine.start for engine in run.engines), hosts - 1):
            y = min(
                max(area.y + (host + 0.5) * area.h / hosts, area.y + sheet.px(5)), area.bottom - sheet.px(5)
            )
            if all(abs(y - other) > sheet.small for other in taken):
                colour = palette.muted if taken else palette.text
                sheet.add(Text(str(host), area.x - sheet.px(5), y, sheet.small, colour, 1, bold=not taken))
                taken.append(y)

        def find(across: float, down: float) -> Spot:
            host = int(down * hosts)
            visit = Visit(host * run.cus_per_host, round(first + across * (last - first)))
            groups = held[host, int(across * steps)]
            return Spot(area, f"Groups on {word} {host} around cycle {visit.cycle:,}: {groups:.3g}", visit)

        sheet.spots.append(Spot(area, find=find))

    def _one_host(self, rect: Rect) -> None:
        """A bar for each group, in the first row that is free when it starts."""
        sheet, run, palette = self.sheet, self.run, self.sheet.palette
        own = np.flatnonzero(run.hosts == self.host)
        rows = own[:_MOST_BARS].tolist()
        count = "the first " * (len(rows) < len(own)) + f"{len(rows):,} " + "sampled " * (run.stride > 1)
        count += f"group{'s' * (len(rows) != 1)}"
        rect = self._caption(rect, f"{run.host_word} {self.host}", f"{count}, a bar for each", count)
        area, place = self._time_axis(rect, 0)
        sheet.add(Box(area, palette.raised))
        free_at: list[int] = []
        lanes = []
        for row in rows:
            lane = next((n for n, cycle in enumerate(free_at) if cycle <= run.starts[row]), len(free_at))
            free_at[lane : lane + 1] = [run.ends[row]]
            lanes.append(lane)
        tracks = area._replace(h=min(area.h, len(free_at) * sheet.px(26))).rows(max(len(free_at), 1), 1)
        colour = self._hue(self.host)
        for row, lane in zip(rows, lanes, strict=True):
            left, right = round(place(run.starts[row])), round(place(run.ends[row]))
            bar = tracks[lane]._replace(x=left, w=max(right - left - 1, 1))
            sheet.add(Box(bar, colour, radius=2 * (min(bar.w, bar.h) > 6)))
            sheet.spot(bar, *run.describe(row))
            if bar.h >= sheet.small:
                name = ", ".join(str(run.log[axis][row]) for axis in "xyz"[: run.dispatch.dimensions])
                sheet.write(name, bar.inset(sheet.px(4), 0), palette.ink_on(colour), 0, sheet.small)


def _shade(values: Indices, most: int) -> Indices:
    return np.minimum(values * _SHADES // max(most, 1), _SHADES - 1)
