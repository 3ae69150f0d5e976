"""The card's watts and its clock along the run, and where the energy went."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy

from explorer.analysis.energy import UNIT_TITLES, format_joules, limiter_words, watts_of
from explorer.drawing.palette import Palette, Unit, mix
from explorer.drawing.reading import percent
from explorer.engine.activity import Activity
from explorer.engine.prices import OFF_CORE, joules_by_unit
from explorer.gui import plots, theme
from explorer.gui.state.run import Run
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.bars import Bar, Bars
from explorer.gui.widgets.legend import Key, Legend
from explorer.gui.widgets.parts import FittedLabel, chooser, column, configured, holder, label, row, shortened
from explorer.hardware.gpu import CACHE_LEVELS

_SWITCH = "power.powertune"
_BREAKDOWNS = {"by unit": "by_unit", "by type": "by_type", "by line": "by_line"}
_BANDS = {  # from the foot of the plot up
    "idle, leakage": (Unit.FIXED, ("idle", "leakage")),
    "memory, links": (Unit.MEMORY, OFF_CORE),
    "caches, textures": (Unit.CACHE, (*CACHE_LEVELS, "texture", "rays")),
    "LDS": (Unit.LDS, ("lds", "gds")),
    "issue": (Unit.CONTROL, ("issue",)),
    "scalar": (Unit.SCALAR, ("scalar",)),
    "vector ALUs, registers": (Unit.VECTOR, ("vector", "registers")),
    "matrix": (Unit.MATRIX, ("matrix",)),
}
_HUES = {unit: hue for hue, units in _BANDS.values() for unit in units}


class PowerView(View):
    title = "Power"
    purpose = "An estimate of the card's watts along the run, its clock, and where the energy went."
    area = Area.BOTTOM
    order = 64
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.watts = plots.TimePlot(session.playback.step_to, "{:.0f} W".format)
        self.clock = plots.TimePlot(session.playback.step_to, "{:.0f} MHz".format)
        self.watts.setToolTip("Watts, stacked by unit, along the run's cycles. Click to move the cursor.")
        self.reading, self.clock_reading, self.total = (
            configured(FittedLabel(), role="muted") for _ in "abc"
        )
        self.reading.setToolTip("The whole card at the cursor; at the run's end, its mean.")
        self.switch = QCheckBox("PowerTune")
        self.switch.clicked.connect(self._switch)
        self.breakdown = chooser(
            {name: name for name in _BREAKDOWNS}, "Divide the run's energy by unit, data type or source line"
        )
        self.bars, self._legend = Bars("999 mJ"), Legend()
        self.bars.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        cards = (
            (row(label("Power", "strong"), (self.reading, 1)), self.watts, 13),
            (row(label("Clock", "strong"), (self.clock_reading, 1), self.switch), self.clock, 11),
            (row(label("Energy", "strong"), (self.total, 1), self.breakdown), self.bars, 13),
        )
        for head, _, _ in cards:
            head.addStrut(self.breakdown.sizeHint().height())
        frames = [(holder(column(head, (body, 1), spacing=0)), weight) for head, body, weight in cards]
        for frame, _ in frames:
            frame.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(column((row(*frames, spacing=14), 1), self._legend, margins=(12, 4, 10, 3), spacing=0))
        self.follow(self._show_run, session.run_changed, session.waiting_changed, themed=True)
        self.follow(self._show_energy, session.run_changed, self.breakdown.currentIndexChanged, themed=True)
        self.follow(self._show_switch, session.gpu_changed, session.built, session.run_changed)
        self.follow(self._show_cursor, session.playback.moved)
        self.follow(self._show_readings, session.replay.frame_changed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_energy()

    def _switch(self, is_on: bool) -> None:
        session = self.session
        overrides = {
            key: each for key, each in session.document.experiment.overrides.items() if key != _SWITCH
        }
        if is_on != session.stock_gpu.power.powertune:
            overrides[_SWITCH] = is_on
        session.document.change(overrides=overrides)
        session.rebuild()
        session.start()

    def _show_switch(self) -> None:
        gpu = self.session.gpu
        self.switch.setChecked(gpu.throttles)
        is_alone = self.session.seat.hive == 1
        self.switch.setEnabled(gpu.power.has_limiter and (is_alone or gpu.throttles))
        more = (
            " A click runs again."
            if is_alone
            else " It needs a clock of its own, which a hive's GPUs lack here."
        )
        self.switch.setToolTip(limiter_words(gpu) + more * gpu.power.has_limiter)

    def _show_run(self) -> None:
        run = self.timed_run()
        if not run or not run.latest.series:
            return
        edges, series = run.latest.series
        palette = theme.current()
        self._legend.set_keys(
            [*self._draw_watts(run, edges, series, palette), *self._draw_clock(run, int(edges[-1]), palette)]
        )
        self._show_cursor()
        self._show_readings()

    def _draw_watts(
        self, run: Run, edges: NDArray[np.int64], series: Activity, palette: Palette
    ) -> list[Key]:
        joules, limit = joules_by_unit(series), run.gpu.limit_watts
        bands = {name: sum(joules.get(unit, 0) for unit in units) for name, (_, units) in _BANDS.items()}
        bands = {name: each / series.seconds for name, each in bands.items() if np.any(each)}
        tops, keys = np.cumsum(list(bands.values()), axis=0), list[Key]()
        self.watts.wipe()
        for name, top in reversed(list(zip(bands, tops, strict=True))):
            hue, units = _BANDS[name]
            self.watts.area_under(edges, top, palette.units[hue])
            tip = ", ".join(UNIT_TITLES[unit] for unit in units if unit in joules)
            keys.insert(0, Key(name, mix(palette.surface, palette.units[hue], 0.8), tip))
        self.watts.set_ticks("left", (0, limit / 2, limit))
        self.watts.rule(limit, palette.text)
        self.watts.set_extent(self._cycles, (0, 1.08 * max(limit, tops[-1].max())))
        name = "limit" if run.gpu.throttles else "rated"
        plotted = run.seat.words("{},") or "Plotted"
        return [
            *keys,
            Key(f"{plotted} by cycle. Dashed: {limit:g} W {name}.", None, limiter_words(run.gpu), quiet=True),
        ]

    def _draw_clock(self, run: Run, end: int, palette: Palette) -> list[Key]:
        log, gpu = run.clock, run.gpu
        edges, memory = np.minimum([*log.starts, end], end), gpu.product.memory_clock_mhz or 0
        keys = [Key("core clock", palette.text, "In MHz. The caches run on it too.")]
        self.clock.wipe()
        is_apart = abs(memory - gpu.chip.clock_mhz) > 0.18 * max(memory, gpu.chip.clock_mhz)
        self.clock.set_ticks("left", sorted({0, gpu.chip.clock_mhz, memory * is_apart}))
        if memory:
            self.clock.curve([0, end], [memory, memory], palette.levels["memory"], 3)
            keys.append(Key("memory clock", palette.levels["memory"], f"It stays at {memory:g} MHz."))
        self.clock.curve(np.repeat(edges, 2)[1:-1], np.repeat(log.hertz / 1e6, 2), palette.text, 1.5)
        self.clock.set_extent(self._cycles, (0, 1.08 * max(gpu.chip.clock_mhz, memory)))
        self.clock.setToolTip(f"MHz along the run's cycles. {limiter_words(gpu)}")
        return keys

    @property
    def _cycles(self) -> tuple[int, int]:
        return 0, max(self.session.playback.length, 1)

    def _show_cursor(self) -> None:
        for plot in (self.watts, self.clock):
            plot.set_cycle(self.session.playback.cycle)

    def _show_readings(self) -> None:
        moment = self.session.moment
        if not moment or not moment.activity:
            self.reading.set_forms(())
            self.clock_reading.set_forms(())
            return
        when = "on average" if self.session.shows_whole_run else f"at cycle {moment.cycle:,}"
        watts, mhz = f"{watts_of(moment.activity):,.0f} W", f"{moment.activity.clock_hz / 1e6:.0f} MHz"
        watts += self.session.seat.words(" on {}")
        self.reading.set_forms((f"{watts} {when} (estimate)", f"{watts} (estimate)"))
        self.clock_reading.set_forms((f"{mhz} {when}", mhz))

    def _show_energy(self) -> None:
        run = self.session.run
        energy = run.summary.energy if run and run.summary else {}
        if not run or not energy:
            self.total.set_forms(["at the run's end"])
            self.bars.set_bars([])
            return
        whole, rate = format_joules(energy["joules"]), f"{energy['gflops_per_watt']:.3g} GFLOPS/W"
        whole += f" on {run.seat.hive} GPUs" * (run.seat.hive > 1)
        self.total.set_forms(
            (f"{whole}, {rate} (estimates)", f"{whole} (estimate)", f"{whole} est.", "estimate")
        )
        self.total.setToolTip(f"The whole run: {whole} and {rate}, both estimates.")
        self.bars.set_bars(self._rows(run, energy))

    def _rows(self, run: Run, energy: Mapping[str, Any]) -> list[Bar]:
        """The largest that fit, and then the rest as one."""
        breakdown, palette = _BREAKDOWNS[self.breakdown.currentText()], theme.current()
        describe = partial(_describe, breakdown, run.prepared.experiment.source.text.split("\n"))
        parts = [(*describe(key), joules) for key, joules in energy[breakdown].items()]
        room = max(self.bars.height() // (self.bars.fontMetrics().height() + 1), 2)
        if len(parts) > room:
            rest = parts[room - 1 :]
            tip = "\n".join(f"{words}: {format_joules(joules)}" for _, words, _, joules in rest[:20])
            parts[room - 1 :] = [(f"{len(rest)} more", tip, Unit.FIXED, sum(each[-1] for each in rest))]
        self.bars.least_rows = room
        return [
            Bar(
                name,
                share,
                format_joules(joules),
                palette.units[hue],
                f"{tip}\n{percent(share)} of the run's",
            )
            for name, tip, hue, joules in parts
            for share in [joules / energy["joules"]]
        ]


def _describe(breakdown: str, source: list[str], key: Any) -> tuple[str, str, Unit]:
    """A row's name, its tooltip and its colour."""
    if breakdown == "by_unit":
        return UNIT_TITLES[key], UNIT_TITLES[key], _HUES[key]
    if breakdown == "by_type":
        name = "Integer, logic" if key == "int32" else key.upper()
        return name, f"{name}: vector and matrix instructions, with their registers", Unit.VECTOR
    if not 0 < key <= len(source):
        return (
            "Idle, leakage, other",
            "Leakage, the idle board, and instructions that have no line",
            Unit.FIXED,
        )
    text = source[key - 1].strip()
    return shortened(f"{key}: {text}", 22), f"Line {key}: {text}", Unit.CONTROL
