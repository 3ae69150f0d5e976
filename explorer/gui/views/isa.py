"""The listing for the current GPU. An edit to it runs in place of the compiler's."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox

from explorer.analysis.accesses import Choice, OfInstruction
from explorer.compiler import shown_lines
from explorer.errors import InputError
from explorer.gui.editor.code_view import CodeView
from explorer.gui.editor.listing_editor import ListingEditor
from explorer.gui.state.building import ListingEdit
from explorer.gui.state.debugger import listing_key
from explorer.gui.state.session import Session
from explorer.gui.view import Area
from explorer.gui.widgets.parts import configured, label
from explorer.isa.program import Instruction, Program


class IsaView(CodeView):
    title = "ISA"
    purpose = "The instructions that the kernel compiles to on this GPU. You can edit them and run again."
    area = Area.LEFT
    order = 11
    shortcut = "Alt+2"
    editor: ListingEditor

    def __init__(self, session: Session) -> None:
        self.everything = configured(
            QCheckBox("All lines"), toolTip="Also show directives, metadata and other kernels"
        )
        self.summary = label(role="caption")
        super().__init__(session, ListingEditor(), [self.everything, self.summary])
        self._original: tuple[str, str] = ("", "")  # the processor, and the compiler's text for it
        self._key = ""  # of the listing in the editor
        # By listing: its text, and its lines with breakpoints.
        self._marks: dict[str, tuple[str, set[int]]] = {}
        selection = session.selection
        session.document.opened.connect(self._forget_breakpoints)
        session.built.connect(self._drop_stale_breakpoints)
        self.editor.edited.connect(self._keep_edit)
        self.editor.line_chosen.connect(self._select)
        self.editor.breakpoints_changed.connect(self._share_breakpoints)
        self.follow(self._load, session.built, selection.dispatch_changed, self.everything.toggled)
        self.follow(self._show_place, selection.place_changed, session.built)
        self.follow_the_session()

    def line_of(self, instruction: Instruction) -> int:
        return instruction.listing_line

    def access_at(self, dispatch: int, pc: int, line: int) -> Choice:
        return OfInstruction(dispatch, pc)

    def shows(self, program: Program) -> bool:
        return program.listing.text == self.editor.text

    @property
    def _program(self) -> Program | None:
        build, dispatch = self.session.build, self.session.selection.dispatch
        return build.programs[dispatch] if build and dispatch < len(build.programs) else None

    def _load(self) -> None:
        build, dispatch = self.session.build, self.session.selection.dispatch
        if not build or dispatch >= len(build.compiled):
            why = "There is no listing while the source does not compile."
            why = str(build.error) if build and isinstance(build.error, InputError) else why
            self.explain(why if build else "Compiling…")
            return
        self.explain("")
        if (
            self.session.document.listing_edits.get(build.draft.gpu.chip.processor)
            is not build.draft.listing_edit
        ):
            return  # the editor is ahead of this build
        compiled, program = build.compiled[dispatch], self._program
        self._original = (compiled.processor, compiled.text)
        key = listing_key(build.signatures[dispatch]) if dispatch < len(build.signatures) else ""
        if (text := (compiled if key else build.edited or compiled).text) != self.editor.text:
            self._switch_to(key, text)
        self.editor.setReadOnly(bool(key))
        if self.everything.isChecked():
            self.editor.fold(None)
        elif program:
            self.editor.fold({line.number for line in shown_lines(program.listing, program.signature)})
        self._summarise(program)
        if key:
            line = build.signatures[dispatch].line
            show = partial(self.session.go_to_line, "Source", line)
            self.banner.offer(
                "A shader's listing cannot be edited and run. Change its source.", "Show it", show
            )
        elif build.edited:
            self.banner.offer("Your edited listing runs in place of the compiler's.", "Revert", self._revert)
        elif build.draft.listing_edit:
            self.banner.offer(
                "This is a new listing. The one that you edited is set aside.", "Use mine", self._resume
            )
        else:
            self.banner.hide()

    def _switch_to(self, key: str, text: str) -> None:
        """Each listing keeps its breakpoints, since stepping goes from one shader to another."""
        self._key = key
        marked, lines = self._marks.get(key, ("", set()))
        self.editor.load(text)
        for line in lines if marked == text else ():
            self.editor.toggle_breakpoint(line)

    def _forget_breakpoints(self) -> None:
        self._marks.clear()
        self.session.debugger.listing_breakpoints.clear()

    def _drop_stale_breakpoints(self) -> None:
        """Those of a listing that is out of sight, and has changed."""
        if (build := self.session.build) and not build.error:
            texts = {each.text for each in (*build.compiled, build.edited) if each}
            for key, (text, _) in self._marks.items():
                if key != self._key and text not in texts:
                    self.session.debugger.listing_breakpoints.pop(key, None)

    def _summarise(self, program: Program | None) -> None:
        self.summary.clear()
        if program:
            needs = program.resources
            self.summary.setText(f"{needs.vgprs} VGPRs" + (f" · {needs.sgprs} SGPRs" if needs.sgprs else ""))
            self.summary.setToolTip(
                f"{len(program.instructions):,} instructions for {program.listing.processor}, in waves of "
                f"{needs.wave_size}.\nVGPRs are counted per lane, and SGPRs per wave.\n"
                f"{needs.lds_bytes:,} B of LDS per group, {needs.scratch_bytes:,} B of scratch per work-item."
            )

    def _keep_edit(self, text: str) -> None:
        processor, original = self._original
        if self._key:  # a command may change even a read-only editor's text
            self.editor.load(original, undoable=True)
            return
        self.session.document.edit_listing(processor, ListingEdit(original, text))

    def _revert(self) -> None:
        self.editor.load(self._original[1], undoable=True)
        self.session.document.edit_listing(self._original[0], None)
        self.session.rebuild()

    def _resume(self) -> None:
        document, (processor, original) = self.session.document, self._original
        document.edit_listing(processor, replace(document.listing_edits[processor], original=original))
        self.session.rebuild()

    def _share_breakpoints(self) -> None:
        """A breakpoint on a label or inside a VLIW bundle goes to the instruction at or before it."""
        self._marks[self._key] = (self.editor.text, self.editor.breakpoints)
        self.session.debugger.listing_breakpoints[self._key] = {
            each.listing_line for line in self.editor.breakpoints if (each := self._instruction_at(line))
        }

    def _instruction_at(self, line: int) -> Instruction | None:
        before = (
            [each for each in self._program.instructions if each.listing_line <= line]
            if self._program
            else []
        )
        return max(before, key=self.line_of, default=None)

    def _select(self, line: int) -> None:
        if instruction := self._instruction_at(line):
            self.session.selection.select_place(instruction.source_line, instruction.listing_line)

    def _show_place(self) -> None:
        selection, program = self.session.selection, self._program
        instructions = program.instructions if program and selection.source_line else ()
        lines = [each.listing_line for each in instructions if each.source_line == selection.source_line]
        self.editor.set_linked_lines(lines[:500])
        if target := selection.listing_line or min(lines, default=0):
            if self.editor.hasFocus() and self._instruction_at(self.editor.line) is self._instruction_at(
                target
            ):
                return
            self.editor.go_to(target)
