"""The launch form, built from the kernel's signature."""

from PySide6.QtWidgets import QApplication

from explorer.compiler.shader_names import shader_names
from explorer.gui.launch import arguments, dispatch, drawing, expectations, scheduling, settings
from explorer.gui.launch.form import Form
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.parts import Scroller, column, label


class LaunchView(View):
    title = "Launch"
    purpose = "The grid, the arguments and the buffers that the kernel runs with."
    area = Area.LEFT
    order = 12
    shortcut = "Alt+3"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._form: Form | None = None
        self._shape: object = None
        self._unfolded: set[str] = set()
        self._scroller = Scroller()
        self._note = label("Dashed values are guesses: type over them.", "hint", wrap=True)
        self.setLayout(column(self._note, self._scroller, spacing=0))
        self.follow(self._update, session.built, session.selection.dispatch_changed, session.options_changed)

    def _update(self) -> None:
        session, build, index = self.session, self.session.build, self.session.selection.dispatch
        experiment = session.document.experiment
        listing = build.compiled[index] if build and index < len(build.compiled) else None
        signature = build.signatures[index] if build and index < len(build.signatures) else None
        kernels = [kernel.name for kernel in listing.kernels] if listing else []
        if stage := experiment.dispatches[index].stage if index < len(experiment.dispatches) else "":
            kernels = shader_names(experiment.source, stage)
        variables = listing.variables if listing else ()
        shape = (
            (index, [launch.kernel for launch in experiment.dispatches], kernels, experiment.source.language),
            (stage, drawing.buffers_of_draw(experiment, index)),
            signature
            and [(each.name, each.type_name, each.kind, each.fields) for each in signature.arguments],
            (
                [(each.name, each.size) for each in variables],
                list(experiment.parameters),
                list(experiment.expect),
            ),
        )
        if shape != self._shape or not self._form:
            self._shape = shape
            form = Form(session, self._unfolded)
            dispatch.add_dispatch(form, kernels)
            if stage:  # its state can be mended even while it does not build
                scheduling.add_scheduling(form)
                if signature:
                    arguments.add_arguments(form, signature)
                drawing.add_draw(form)
            elif signature:
                dispatch.add_grid(form)
                scheduling.add_scheduling(form)
                arguments.add_arguments(form, signature)
                arguments.add_variables(form, variables)
            else:
                form.add_wide(
                    label("The arguments appear here once the kernel compiles.", "muted", wrap=True)
                )
            settings.add_parameters(form)
            expectations.add_expectations(form)
            settings.add_run_settings(form)
            settings.add_description(form)
            form.finish()
            self._replace_form(form)
        assert self._form
        self._form.refresh()
        self._note.setVisible(
            any(each.property("role") == "guessed" for each in self._form.findChildren(Field))
        )

    def _replace_form(self, form: Form) -> None:
        """The scroll position, the focus and any half-typed text carry over."""
        focused, position = QApplication.focusWidget(), self._scroller.verticalScrollBar().value()
        if isinstance(focused, Field) and self._form and self._form.isAncestorOf(focused):
            successor = form.findChild(Field, focused.objectName())
            if successor and focused.isModified():
                successor.setText(focused.text())
                successor.setModified(True)
            focused.setModified(False)
        else:
            successor = None
        self._form = form
        self._scroller.set_content(form)
        self._scroller.verticalScrollBar().setValue(position)
        if successor:
            successor.setFocus()
