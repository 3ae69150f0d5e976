"""The sweep dialog: what to vary above; the plot and the table below, filling in as points end."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QHeaderView, QLineEdit, QWidget

from explorer.drawing import svg, typeface
from explorer.errors import ExplorerError, InputError
from explorer.experiment import Experiment
from explorer.gui import theme
from explorer.gui.quantities import counted
from explorer.gui.state.session import Session
from explorer.gui.state.workers import Task
from explorer.gui.sweep.axes import Axes
from explorer.gui.widgets.bars import ProgressLine
from explorer.gui.widgets.file_dialogs import ask_to_save, may_replace
from explorer.gui.widgets.parts import STRETCH, button, column, configured, holder, label, row, set_role
from explorer.gui.widgets.table import Cell, Table
from explorer.hardware import Gpu
from explorer.sweeping import Sweep, make_plan, run_sweep, split_values
from explorer.sweeping.measuring import heading
from explorer.sweeping.suggestions import suggest


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._sweep: Sweep | None = None
        self._column: str | None = None
        self.setMinimumSize(520, 280)

    def show_sweep(self, sweep: Sweep | None, column: str | None) -> None:
        self._sweep, self._column = sweep, column
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = theme.current()
        with QPainter(self) as painter:
            if self._sweep:
                text = self._sweep.to_svg(self._column, palette, (self.width(), self.height()))
                renderer = QSvgRenderer(text.replace(svg.FAMILY, typeface.FAMILY).encode())
                # A ranking has its own height.
                renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
                renderer.render(painter)
            else:
                painter.setPen(QColor(palette.muted))
                hint = "Choose what to vary, then press Start.\nThe plot fills in as points end."
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, hint)


class SweepDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sweep")
        self.sweep: Sweep | None = None
        self._session = session
        self._task: Task | None = None
        self.axes, self.chart, self.table, self._progress = Axes(), Chart(), Table(), ProgressLine()
        self.estimate = configured(
            QCheckBox("&Estimate"), toolTip="Time part of each launch, and extrapolate"
        )
        self.scheduler = configured(
            QLineEdit(),
            placeholderText="This computer",
            toolTip="A Dask scheduler's address",
            maximumWidth=200,
        )
        self.status = label(role="muted", wrap=True)
        self.start_button = button("Start", self._start_or_stop, role="primary")
        self.start_button.setDefault(True)
        self.save_button = button("&Save CSV and plot…", self._save)
        self.measure = configured(QComboBox(), accessibleName="What to plot", maxVisibleItems=16)
        self.measure.setMinimumWidth(260)
        self.measure.activated.connect(self._draw)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        actions = row(
            (self.status, 1),
            self.estimate,
            label("Run on", "muted"),
            self.scheduler,
            self.start_button,
            spacing=10,
        )
        self._footer = holder(row(label("Plot", "muted"), self.measure, STRETCH, self.save_button))
        results = column((self.chart, 5), (self.table, 3), self._footer, margins=8)
        parts = (label("Vary", "heading"), self.axes, actions, self._progress, (holder(results, "panel"), 1))
        self.setLayout(column(*parts, margins=14, spacing=8))
        self.resize(QSize(900, 740).boundedTo(self.screen().availableSize() * 0.9))
        self.axes.changed.connect(self._count)
        self.finished.connect(self._stop)
        self._show(None)
        self._set_task(None)

    def present(self) -> None:
        if not self._task:
            self.axes.offer(suggest(self._experiment(), self._session.gpu))
            self.estimate.setChecked(self._session.options.estimate)
        self.show()
        self.raise_()

    def _experiment(self) -> Experiment:
        build = self._session.build
        if not build or build.error:
            raise InputError("A sweep starts from a kernel that runs: see the problem under the editor.")
        if build.edited:
            raise InputError("A sweep compiles the source for each point. Revert the edited listing first.")
        return self._session.document.experiment

    def _count(self) -> None:
        counts = [len(split_values(each.values.text())) for each in self.axes.rows]
        self._say(counted(math.prod(counts), "point") if counts else "")

    def _start_or_stop(self) -> None:
        if self._task:
            self._stop()
            return
        options = self._session.options
        settings = {"max_cycles": options.max_cycles, "check_lds": options.check_lds}
        mode = {"mode": "estimate" if self.estimate.isChecked() else "timed"}
        try:
            given = (self._experiment(), self._session.stock_gpu, self.axes.vary(), settings | mode)
        except ExplorerError as error:
            self._fail(error)
            return
        work = partial(self._work, *given, self.scheduler.text().strip())
        self._show(None)
        self._set_task(self._session.workers.start("sweep", work, self._finish, self._fail))
        self._say("Starting…")

    def _work(
        self,
        experiment: Experiment,
        gpu: Gpu,
        vary: Mapping[str, str],
        settings: Mapping[str, Any],
        scheduler: str,
        task: Task,
    ) -> Sweep:
        tables: list[Callable[[], Sweep]] = []

        def report(share: float, text: str) -> None:
            if task.is_due():
                task.post(self._advance, share, text, tables[-1]() if tables else None)
                tables.clear()

        plan = make_plan(experiment, gpu, vary, **settings)
        return run_sweep(plan, scheduler=scheduler, on_progress=report, on_table=tables.append)

    def _advance(self, share: float, text: str, sweep: Sweep | None) -> None:
        self._progress.set_share(share)
        self._say(text)
        if sweep:
            self._show(sweep)

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._set_task(None)
            self._say("Stopped. Press Start to resume.")

    def _finish(self, sweep: Sweep) -> None:
        self._set_task(None)
        self._show(sweep)
        if complaints := sweep.complaints():
            self._say(f"{len(complaints)} of {len(sweep)} points failed. {complaints[0][:200]}", "warning")
        else:
            self._say(f"{counted(len(sweep), 'point')} done")

    def _fail(self, error: ExplorerError) -> None:
        self._set_task(None)
        self._say(str(error), "error")

    def _set_task(self, task: Task | None) -> None:
        self._task = task
        self.start_button.setText("Stop" if task else "Start")
        self._progress.set_share(0.0 if task else None)
        for widget in (self.axes, self.estimate, self.scheduler):
            widget.setEnabled(task is None)

    def _say(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _show(self, sweep: Sweep | None) -> None:
        self.sweep = sweep
        for widget in (self.table, self._footer):
            widget.setVisible(sweep is not None)
        if sweep:
            (head, rows), keys = sweep.brief(), len(sweep.plan.axes)
            cells = [
                [Cell(text, error, at >= keys, "error" if error else "text") for at, text in enumerate(texts)]
                for texts, error in zip(rows, sweep["error"].tolist(), strict=True)
            ]
            self.table.set_rows(head, cells)
            if sweep.measures != [self.measure.itemData(at) for at in range(self.measure.count())]:
                chosen = self.measure.currentData()
                self.measure.clear()
                for name in sweep.measures:
                    self.measure.addItem(heading(name)[0], name)
                self.measure.setCurrentIndex(max(self.measure.findData(chosen), 0))
        self._draw()

    def _draw(self) -> None:
        self.chart.show_sweep(self.sweep, self.measure.currentData())

    def _save(self) -> None:
        assert self.sweep
        name = f"{Path(self.sweep.plan.experiment.source.name).stem}-sweep.csv"
        path = ask_to_save(self, "Save the sweep", {"CSV table": [".csv"]}, name)
        try:
            if path and may_replace(self, path.with_suffix(".svg")):
                table, plot = self.sweep.save(path, self.measure.currentData())
                self._say(f"Wrote {table.name} and {plot.name}")
        except ExplorerError as error:
            self._say(str(error), "error")
