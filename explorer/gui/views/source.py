"""The kernel's source."""

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.accesses import Choice, OnLine
from explorer.compiler import LANGUAGES
from explorer.compiler.host_code import has_main
from explorer.gui.editor.code_editor import CodeEditor
from explorer.gui.editor.code_view import CodeView
from explorer.gui.editor.line_costs import with_waits_at_their_accesses
from explorer.gui.state.session import Session
from explorer.gui.view import Area
from explorer.gui.widgets.parts import chooser
from explorer.isa.program import Instruction, Program
from explorer.programs.serving import unavailable

_LANGUAGE_NAMES = {"opencl": "OpenCL C", "hip": "HIP", "assembly": "Assembly"}


class SourceView(CodeView):
    title = "Source"
    purpose = "Your kernel, with what each line cost beside it."
    area = Area.LEFT
    order = 10
    shortcut = "Alt+1"

    def __init__(self, session: Session) -> None:
        names = {_LANGUAGE_NAMES[language]: "" for language in LANGUAGES}
        self.language = chooser(names, "The source's language. It is detected when you paste.")
        super().__init__(session, CodeEditor(), [self.language])
        document, editor = session.document, self.editor
        editor.setPlaceholderText(
            "Paste an OpenCL, HIP or assembly kernel here, or drop a file on the window."
        )
        editor.edited.connect(document.set_text)
        editor.line_chosen.connect(session.selection.select_place)
        editor.breakpoints_changed.connect(self._share_breakpoints)
        editor.edited.connect(self._share_breakpoints)
        self.language.activated.connect(lambda index: document.set_language(LANGUAGES[index]))
        document.opened.connect(self._load)
        document.changed.connect(self._match_the_document)
        self._load()
        self.follow(self._show_place, session.selection.place_changed)
        self.follow(self._show_banner, session.watcher.changed, session.built, session.program.changed)
        self.follow_the_session()

    def line_of(self, instruction: Instruction) -> int:
        return instruction.source_line

    def access_at(self, dispatch: int, pc: int, line: int) -> Choice:
        return OnLine(line)

    def shows(self, program: Program) -> bool:
        run = self.session.run
        return run is not None and run.prepared.experiment.source.text == self.editor.text

    def blame(self, program: Program, profile: NDArray[np.void]) -> NDArray[np.void]:
        profile = super().blame(program, profile)
        return profile if self.editor.assembly else with_waits_at_their_accesses(program, profile)

    def _load(self) -> None:
        self.editor.assembly = self.session.document.source.language == "assembly"
        self.editor.load(self.session.document.source.text)
        self._match_the_document()

    def _match_the_document(self) -> None:
        source = self.session.document.source
        self.language.setCurrentIndex(LANGUAGES.index(source.language))
        self.editor.assembly = source.language == "assembly"
        if source.text != self.editor.text:
            self.editor.load(source.text, undoable=True)

    def _share_breakpoints(self) -> None:
        self.session.debugger.source_breakpoints = self.editor.breakpoints

    def _show_place(self) -> None:
        line = self.session.selection.source_line
        from_elsewhere = line and not (self.editor.hasFocus() and line == self.editor.line)
        self.editor.set_linked_lines([line] if from_elsewhere else [])
        if from_elsewhere:
            self.editor.reveal(line)

    def _show_banner(self) -> None:
        watcher = self.session.watcher
        if watcher.conflict:
            self.banner.offer(
                f"{watcher.conflict.name} has changed on disk, and you have edited it here too.",
                "Reload",
                watcher.reload,
            )
        elif self._has_only_guesses and has_main(self.session.document.source) and not unavailable():
            self.banner.offer(
                "This file has a main(), which knows the real launches.",
                "Run the program",
                self.session.program_wanted.emit,
            )
        else:
            self.banner.hide()

    @property
    def _has_only_guesses(self) -> bool:
        program = self.session.program
        return not (program.is_running or program.launches or self.session.document.experiment_path)
