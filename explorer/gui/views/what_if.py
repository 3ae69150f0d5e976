"""Change the chip, and run against the stock one."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCompleter

from explorer.errors import ExplorerError, InputError
from explorer.gui.launch.texts import quantity
from explorer.gui.state.baseline import STOCK_CHIP
from explorer.gui.state.saving import write_text
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.field import Field, Parsed, commit_the_focused_field
from explorer.gui.widgets.file_dialogs import ask_to_save, file_stem
from explorer.gui.widgets.parts import STRETCH, Scroller, button, column, holder, label, row
from explorer.gui.widgets.sheet import Sheet
from explorer.hardware import LEVEL_TITLES, Gpu, format_size, load_gpu, model_keys
from explorer.hardware.specs import figure

Setting = tuple[str, str, str]  # the model's key, a caption, the unit
_CHIP: list[Setting] = [
    ("chip.clock_mhz", "Clock", "MHz"),
    ("chip.compute_units", "Compute units", ""),
    ("cu.wave_slots", "Wave slots", "per SIMD"),
    ("registers.vgprs", "Registers", "per lane"),
]
_LDS: list[Setting] = [
    ("lds.size", "Size", "per CU"),
    ("lds.banks", "Banks", ""),
    ("lds.latency", "Latency", "cycles"),
]
_MEMORY: list[Setting] = [
    ("memory.gigabits_per_pin", "Data rate", "Gb/s per pin"),
    ("memory.bus_bits", "Bus", "bits"),
    ("memory.channels", "Channels", ""),
    ("memory.latency_ns", "Latency", "ns"),
    ("memory.ecc", "ECC", "on or off"),
]
_POWER: list[Setting] = [("power.powertune", "PowerTune", "on or off"), ("power.limit_watts", "Limit", "W")]
_SWITCH = {"on": True, "off": False}


def _cache(gpu: Gpu, level: str) -> list[Setting]:
    sliced = gpu.caches[level].shared_by == "chip"
    return [
        (f"{level}.size", "Size", "in all" if sliced else "each"),
        (f"{level}.bytes_per_cycle", "Bandwidth", "B/cycle per slice" if sliced else "B/cycle each"),
        (f"{level}.latency", "Latency", "cycles"),
    ]


def _shown(gpu: Gpu, key: str) -> str:
    value = gpu.limit_watts if key == "power.limit_watts" else figure(gpu, key)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return format_size(value) if key.endswith(".size") else f"{value:.10g}"
    return str(value)


class WhatIfView(View):
    title = "What if"
    purpose = "Change the chip's clock, units, caches or memory, and measure the difference."
    area = Area.LEFT
    order = 13

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._scroller = Scroller()
        self._shape: object = None
        self.peaks = label(role="hint", wrap=True, tip="These follow from the figures below.")
        self.race = button(
            "Run against stock", self.run_against_stock, "Pin the stock chip as the baseline, and run"
        )
        self.reset = button("Reset", lambda: self._set_overrides({}), "Go back to the stock chip")
        self.save_button = button("Save…", self._ask_to_save, "Save this chip as a model file")
        buttons = holder(row(self.race, STRETCH, self.reset, self.save_button, margins=(8, 5, 8, 6)))
        self.setLayout(column(self.peaks, self._scroller, buttons, spacing=0))
        self.follow(self._show, session.gpu_changed, session.built)

    @property
    def _overrides(self) -> dict[str, object]:
        return dict(self.session.document.experiment.overrides)

    def _show(self) -> None:
        gpu = self.session.gpu
        sections = {
            "Chip": _CHIP,
            "LDS": _LDS,
            **{LEVEL_TITLES[level]: _cache(gpu, level) for level in gpu.data_levels},
        }
        sections[f"Memory ({gpu.memory.kind})"] = _MEMORY
        if gpu.power.has_limiter:
            sections["Power"] = _POWER
        listed = {key for settings in sections.values() for key, _, _ in settings}
        sections["Other figures"] = [(key, key, "") for key in self._overrides if key not in listed]
        if sections != self._shape:
            self._shape = sections
            self._lay_out(sections)
        for field in self._scroller.findChildren(Field):
            field.refresh()
        flops, bandwidth = gpu.peak_rates["fp32"] / 1e9, gpu.peak_bandwidth("memory") / 1e9
        advice = "" if self._overrides else " Type over a figure to change it."
        self.peaks.setText(f"{gpu.short_name} peaks: {flops:,.0f} GFLOP/s, {bandwidth:,.0f} GB/s.{advice}")
        for widget in (self.race, self.reset, self.save_button):
            widget.setEnabled(bool(self._overrides))

    def _lay_out(self, sections: dict[str, list[Setting]]) -> None:
        sheet = Sheet()
        for title, settings in sections.items():
            sheet.section(title)
            for key, caption, unit in settings:
                tip = f"{key}. Empty it to go back to the stock figure."
                field, units = (
                    Field(key, partial(self._read, key), partial(self._write, key), tip),
                    label(unit, "caption"),
                )
                units.setMinimumWidth(units.fontMetrics().horizontalAdvance("B/cycle per slice"))
                sheet.add(caption, row((field, 1), units))
        other = Field(
            "other", str, self._write_any, "Any key of the model file, and its value.", "l2.ways = 8"
        )
        other.setCompleter(QCompleter([f"{key} = " for key in model_keys()], other))
        sheet.add("Change", other)
        sheet.finish()
        self._scroller.set_content(sheet)

    def _read(self, key: str) -> Parsed:
        return _shown(self.session.gpu, key), "changed" if key in self._overrides else ""

    def _write(self, key: str, text: str) -> None:
        others = {name: value for name, value in self._overrides.items() if name != key}
        is_stock = not text or text == _shown(self.session.stock_gpu, key)
        self._set_overrides(others if is_stock else others | {key: _SWITCH.get(text.lower(), quantity(text))})

    def _write_any(self, text: str) -> None:
        key, equals, value = (part.strip() for part in text.partition("="))
        if text and not equals:
            raise InputError("Write a key and a value, such as l2.ways = 8.")
        if value:
            self._write(key, value)

    def _set_overrides(self, overrides: dict[str, object]) -> None:
        load_gpu(self.session.stock_gpu, overrides)  # raises if the chip makes no sense
        self.session.document.change(overrides=overrides)
        self.session.rebuild()

    def run_against_stock(self) -> None:
        commit_the_focused_field()
        session = self.session
        session.baseline.pin(STOCK_CHIP, session.document.experiment, session.options)
        session.start()

    def _ask_to_save(self) -> None:
        name = f"my-{file_stem(self.session.gpu.key)}.toml"
        try:
            if path := ask_to_save(self, "Save the model", {"Model": [".toml"]}, name):
                self.save(path)
        except ExplorerError as error:
            self.session.failed.emit(error)

    def save(self, path: Path) -> None:
        """A small file that extends the stock chip's."""
        import tomlkit  # slow to import, and only saving needs it

        session = self.session
        if Path(session.gpu_choice) == path:
            raise InputError(f"{path.name} is the model that this one extends. Choose another name.")
        head = {
            "format": 1,
            "extends": session.gpu_choice,
            "name": f"{session.gpu.name}, changed",
            "short_name": path.stem,
        }
        figures = "".join(
            f"{key} = {tomlkit.item(value).as_string()}\n" for key, value in self._overrides.items()
        )
        write_text(path, f"{tomlkit.dumps(head)}\n{figures}")
        session.remarked.emit(f"Saved {path}. Open it from the GPU menu, or give it to --gpu.")
