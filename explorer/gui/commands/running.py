"""The Run menu."""

from functools import partial

from PySide6.QtWidgets import QInputDialog

from explorer.gui.commands.menu import Menu
from explorer.gui.shell.speed import change_speed
from explorer.gui.state.playback import FLAT_OUT
from explorer.gui.state.session import Session
from explorer.gui.widgets.theming import icon, on_theme_change


class RunCommands(Menu):
    def __init__(self, session: Session) -> None:
        super().__init__("&Run", session)
        playback, debugger, command = session.playback, session.debugger, self.command
        self.run = command("Run", self._run_or_pause, ("F5", "Ctrl+Return"), tip="Run, pause or resume")
        self.run.setIconVisibleInMenu(False)
        command("Run &again", session.start, "Ctrl+R", tip="Compile and simulate from the start")
        self.stop = command("&Stop", session.stop, "Shift+F5", "stop", "Stop simulating")
        command("Run the pro&gram…", session.program_wanted.emit, "Ctrl+F5", tip="Run the source's main()")
        command("&Compare the four GPUs", session.compare, "F6")
        command("S&weep…", self._open_sweep, "Shift+F6", tip="Vary settings, and plot the times")
        self.pin = command(
            "&Pin as the baseline",
            self._toggle_pin,
            "Ctrl+B",
            "pin-outline",
            "Pin this run as the baseline, or unpin it",
        )
        self.pin.setCheckable(True)
        self.addSeparator()
        self.step_cycle = command("Step a cycle", partial(debugger.step_cycle, 1), "F7", "chevron-right")
        self.back_cycle = command(
            "Back a cycle", partial(debugger.step_cycle, -1), "Shift+F7", "chevron-left"
        )
        self.step_instruction = command(
            "Step an instruction", partial(debugger.step_instruction, 1), "F11", "chevron-double-right"
        )
        self.back_instruction = command(
            "Back an instruction", partial(debugger.step_instruction, -1), "Shift+F11", "chevron-double-left"
        )
        self.rewind = command("Go to the start", partial(playback.step_to, 0), "Alt+Home", "page-first")
        self._need_timing = [
            *(self.step_cycle, self.back_cycle, self.step_instruction, self.back_instruction),
            command("Step a source line", partial(debugger.step_line, 1), "F10"),
            command("Back a source line", partial(debugger.step_line, -1), "Shift+F10"),
            command("Next breakpoint", partial(debugger.go_to_breakpoint, 1), "F8"),
            command("Previous breakpoint", partial(debugger.go_to_breakpoint, -1), "Shift+F8"),
            self.addSeparator(),
            self.rewind,
            command("Go to the end", lambda: playback.step_to(playback.frontier), "Alt+End"),
            command("Go to a cycle…", self._ask_for_cycle, "Ctrl+J"),
        ]
        self.insertAction(self._need_timing[-2], self.rewind)
        speed = self.submenu("Sp&eed")
        speed.command("Faster", partial(change_speed, playback, 1), "Ctrl+]")
        speed.command("Slower", partial(change_speed, playback, -1), "Ctrl+[")
        speed.command("The run in ten seconds", partial(playback.set_speed, None))
        speed.command("Flat out", partial(playback.set_speed, FLAT_OUT))
        self.addSeparator()
        self.functional = command(
            "&Functional only",
            lambda: session.set_mode("functional" if self.functional.isChecked() else "timed"),
            tip="Skip timing",
        )
        self.estimate = command(
            "Es&timate only",
            lambda: session.set_mode("estimate" if self.estimate.isChecked() else "timed"),
            tip="Time part of a large launch, and extrapolate",
        )
        self.estimate.setCheckable(True)
        self.check_lds = command(
            "Check &LDS accesses", lambda: session.set_options(check_lds=not session.options.check_lds)
        )
        self.sanitize = command(
            "Sanitise &memory accesses",
            lambda: session.set_options(sanitize=not session.options.sanitize),
            tip="Check every access for overruns, races and unwritten data, in a run of its own",
        )
        self.stale = command(
            "Let caches &keep stale values",
            self._toggle_stale_reads,
            tip="A load that lacks a fence gets what its CU's cache holds, as on the card",
        )
        self.stale.setCheckable(True)
        self.aboutToShow.connect(lambda: self.stale.setChecked(session.gpu.vector_memory.stale_reads))
        self.sanitize.setCheckable(True)
        self.functional.setCheckable(True)
        self.check_lds.setCheckable(True)
        self._face: object = None
        for signal in (
            session.status_changed,
            playback.changed,
            playback.moved,
            session.baseline.changed,
            session.comparison.changed,
        ):
            signal.connect(self._update)
        on_theme_change(self, self._restyle)
        self._update()

    def _toggle_stale_reads(self) -> None:
        document, key = self.session.document, "vector_memory.stale_reads"
        overrides = {name: value for name, value in document.experiment.overrides.items() if name != key}
        wanted = not self.session.gpu.vector_memory.stale_reads
        is_stock = wanted == self.session.stock_gpu.vector_memory.stale_reads
        document.change(overrides=overrides if is_stock else overrides | {key: wanted})

    @property
    def _caption(self) -> str:
        """What the Run button would do now."""
        session, playback, run = self.session, self.session.playback, self.session.run
        if not run or session.is_stale or not run.options.timed or not (run.active or run.result):
            return "Pause" if playback.playing and not session.is_stale else "Run"
        return "Pause" if playback.playing else "Replay" if playback.at_end else "Resume"

    def _run_or_pause(self) -> None:
        playback = self.session.playback
        {"Run": self.session.start, "Pause": playback.pause}.get(self._caption, playback.play)()

    def _open_sweep(self) -> None:
        from explorer.gui.sweep.dialog import SweepDialog  # the window starts sooner without it

        window = self.parentWidget()
        existing = window.findChild(SweepDialog) if window else None
        (existing or SweepDialog(self.session, window)).present()

    def _toggle_pin(self) -> None:
        baseline, run = self.session.baseline, self.session.run
        if baseline.name:
            baseline.clear()
        elif run and run.summary:
            baseline.pin(
                f"the pinned {run.programs[0].signature.name}",
                run.prepared.experiment,
                run.options,
                run.summary,
            )
            self.session.remarked.emit("Pinned. Edit and run again to see the difference.")

    def _ask_for_cycle(self) -> None:
        playback = self.session.playback
        last = min(playback.frontier, 2**31 - 1)
        cycle, accepted = QInputDialog.getInt(
            self.parentWidget(), "Go to a cycle", f"0 to {last:,}", playback.cycle, 0, last
        )
        if accepted:
            playback.step_to(cycle)

    def _restyle(self) -> None:
        self._face = None
        self._update()

    def _update(self) -> None:
        session, run = self.session, self.session.run
        if (caption := self._caption) != self._face:
            self._face = caption
            self.run.setText(caption)
            self.run.setIcon(icon({"Pause": "pause", "Replay": "replay"}.get(caption, "play"), "on_accent"))
        for action in self._need_timing:
            action.setEnabled(session.playback.frontier > 0)
        busy = session.wants_run or session.comparison.active or session.playback.playing
        self.stop.setEnabled(busy or bool(run and run.active))
        self.pin.setEnabled(bool(session.baseline.name or (run and run.result and run.options.timed)))
        self.pin.setChecked(bool(session.baseline.name))
        self.functional.setChecked(not (session.options.timed or session.options.estimate))
        self.estimate.setChecked(session.options.estimate)
        self.check_lds.setChecked(session.options.check_lds)
        self.sanitize.setChecked(session.options.sanitize)
        self.sanitize.setEnabled(not session.options.estimate)
