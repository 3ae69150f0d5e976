"""The source's own `main()`, run by `gpu-explorer exec` in another process, and its launches."""

import codecs
import json
import shlex
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal

from explorer.compiler.options import with_absolute_includes
from explorer.errors import InputError
from explorer.experiment import Experiment, open_experiment
from explorer.gui.state.document import Document
from explorer.gui.state.run import RunOptions
from explorer.gui.state.saving import CAPTURE_PREFIX
from explorer.paths import PACKAGE
from explorer.programs.hip.building import SUFFIXES
from explorer.programs.launches import Row, read_index

_PATIENCE_MS = 6000  # for `exec` to end the program's processes


class HostProgram(QObject):
    changed = Signal()
    printed = Signal(str)  # more output; an empty text starts afresh
    launch_wanted = Signal(int)  # by its place in `launches`

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.launches: list[Row] = []
        self.ending = ""  # how the last run ended
        self.opened: int | None = None  # the launch that the window shows
        self._folders: list[Path] = []  # the last is the latest run's
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._process = process = QProcess(self)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(self._on_end)
        process.errorOccurred.connect(self._on_error)

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, gpu: str, options: RunOptions, arguments: str) -> None:
        """Runs the editor's text, saved or not, in its file's folder."""
        try:
            own_words = shlex.split(arguments)
        except ValueError as error:
            raise InputError(f"The program's arguments cannot be read: {str(error).lower()}.") from None
        self.clear()
        experiment, source = self._document.experiment, self._document.source
        self._folders.append(folder := Path(tempfile.mkdtemp(prefix=CAPTURE_PREFIX)))
        path = folder / source.name
        path = path if path.suffix.lower() in SUFFIXES else path.with_suffix(".hip")
        path.write_text(source.text, "utf-8", "replace")
        words = ["exec", "--end-with-parent", "--no-table", "--gpu", gpu]
        words += ["--capture", str(folder / "launches")]
        words += [f"--set={key}={json.dumps(value)}" for key, value in experiment.overrides.items()]
        words += [f"--option={each}" for each in with_absolute_includes(experiment.options, source.folder)]
        words += ["--mode=functional"] * (not options.timed) + ["--sanitize"] * options.sanitize
        words += ["--no-lds-check"] * (not options.check_lds)
        words += [f"--max-cycles={options.max_cycles}"] * bool(options.max_cycles)
        environment = QProcessEnvironment.systemEnvironment()
        if not getattr(sys, "frozen", False):
            words = ["-P", "-m", "explorer", *words]
            environment.insert("PYTHONPATH", str(PACKAGE.parent))
        self._process.setProcessEnvironment(environment)
        self._process.setWorkingDirectory(str(source.folder or folder))
        self._process.start(sys.executable, [*words, str(path), "--", *own_words])
        self.changed.emit()

    def send(self, line: str) -> None:
        self._process.write(f"{line}\n".encode(errors="replace"))
        self.printed.emit(f"{line}\n")

    def stop(self) -> None:
        self._process.terminate()

    def launch(self, index: int) -> Experiment:
        """That launch and its data, with the document's own source, so that edits go to the user's file."""
        captured = open_experiment(self._folders[-1] / "launches" / self.launches[index].experiment)
        return replace(
            captured, source=self._document.source, options=self._document.experiment.options, path=None
        )

    def mark_opened(self, index: int) -> None:
        self.opened = index
        self.changed.emit()

    def clear(self) -> None:
        """Ends the program, and deletes the data that the document does not use."""
        self._end()
        self.launches, self.ending, self.opened = [], "", None
        used = {each for file in self._document.experiment.data_files for each in file.parents}
        for folder in [each for each in self._folders if each not in used]:
            self._folders.remove(folder)
            shutil.rmtree(folder, ignore_errors=True)
        self.printed.emit("")
        self.changed.emit()

    def close(self) -> None:
        self._end()
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _end(self) -> None:
        if self.is_running:
            self.stop()
            if not self._process.waitForFinished(_PATIENCE_MS):
                self._process.kill()
                self._process.waitForFinished()

    def _read(self) -> None:
        if text := self._decoder.decode(self._process.readAllStandardOutput().data()):
            self.printed.emit(text)

    def _on_end(self, status: int, how: QProcess.ExitStatus) -> None:
        self.launches = read_index(self._folders[-1] / "launches")
        was_stopped = how == QProcess.ExitStatus.CrashExit or status == 130
        self.ending = "The program was stopped." if was_stopped else f"It ended with status {status}."
        self.changed.emit()

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.ending = f"The program could not be started: {self._process.errorString()}."
            self.changed.emit()
