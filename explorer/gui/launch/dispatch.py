"""The form's rows for which kernel runs, and on what grid."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QMenu

from explorer.experiment import Launch
from explorer.experiment.commands import command_of
from explorer.gui.launch import texts
from explorer.gui.launch.form import Form
from explorer.gui.quantities import counted
from explorer.gui.widgets.field import Field
from explorer.gui.widgets.parts import configured, icon_button, label, literal, row

SIZES_TIP = "\nUp to three numbers or expressions of the parameters: 1024, 768. Empty it for a guess."


def add_dispatch(form: Form, kernels: Sequence[str]) -> None:
    session, count = form.session, len(form.experiment.dispatches)
    noun = "draw" if form.stage else "dispatch"
    more = icon_button(
        "plus", f"Add a {noun}, which runs after this one on the same buffers", partial(_add, form)
    )
    if form.stage:
        form.section("Shader", "A draw has a vertex shader, and usually a pixel shader.", more)
    else:
        form.section("Dispatch", "Dashed values are guesses. Empty a field to have it guessed.", more)
    if count > 1:
        steps = configured(QComboBox(), objectName="dispatch")
        steps.addItems(_titles(form.experiment.dispatches))
        steps.setCurrentIndex(form.dispatch)
        steps.activated.connect(session.selection.select_dispatch)
        remove = icon_button("minus", f"Remove this {noun}", partial(_remove, form))
        remove.setEnabled(len(command_of(form.experiment.dispatches, form.dispatch)) < count)
        form.add("Showing", row((steps, 1), remove))

    def choose(name: str) -> None:
        if name:
            session.document.choose_kernel(form.dispatch, name)
            session.rebuild()

    def offer(menu: QMenu) -> None:
        for name in kernels:
            menu.addAction(literal(name), partial(kernel.enter, name))

    tip = "The kernel to run. For a template, type an instance: gemm<16>."
    tip = f"The function that is this draw's {form.stage} shader." if form.stage else tip
    kernel = Field("kernel", lambda: session.document.setup.launch(form.dispatch).kernel or "", choose, tip)
    if len(kernels) > 1:
        kernel.add_menu(offer)
    form.add(f"{form.stage.capitalize()} shader" if form.stage else "Kernel", kernel)


def _titles(launches: Sequence[Launch]) -> list[str]:
    if not any(each.stage for each in launches):
        return [f"{n} of {len(launches)}: {each.kernel}" for n, each in enumerate(launches, 1)]
    titles, draws, dispatches = [], 0, 0
    for each in launches:  # numbered as in messages
        draws, dispatches = draws + bool(each.draw), dispatches + (not each.stage)
        place = f"Draw {draws}, {each.stage}" if each.stage else f"Dispatch {dispatches}"
        titles.append(f"{place}: {each.kernel}")
    return titles


def add_grid(form: Form) -> None:
    for key, caption, tip in (
        ("global_size", "Global size", "Work-items in each dimension; in HIP's words, grid times block."),
        ("local_size", "Local size", "Work-items in one work-group; in HIP's words, the block."),
    ):
        form.add(caption, form.setting(key, texts.sizes, tip + SIZES_TIP), tip)
    totals = label(role="caption", tip="The work-items, groups and waves that these sizes give.", wrap=True)
    form.add("", totals)
    form.refreshers.append(lambda: totals.setText(_totals(form)))
    if form.experiment.source.language != "opencl" or form.value("dynamic_lds")[0]:
        field = form.setting(
            "dynamic_lds", texts.quantity, "Bytes per work-group, for extern __shared__ arrays."
        )
        form.add("Dynamic LDS", row((field, 1), label("bytes", "muted")))


def _totals(form: Form) -> str:
    build = form.session.build
    if not build or not build.prepared:
        return "The launch is not complete yet."
    if not (dispatch := build.prepared.first_dispatch(form.dispatch)):
        return "This dispatch does not run."
    items, groups = counted(math.prod(dispatch.global_size), "work-item"), counted(dispatch.groups, "group")
    return f"{items}: {groups} of {counted(dispatch.demand.waves, 'wave')}"


def _add(form: Form) -> None:
    count = len(form.experiment.dispatches)
    launches = form.experiment.dispatches or (Launch(),)
    for place, index in enumerate(command_of(launches, form.dispatch), count):
        launch = launches[index]
        if launch.draw:  # a second clear would wipe out the first draw
            launch = replace(launch, draw=replace(launch.draw, clear_colour=None, clear_depth=None))
        form.set_launch(place, launch)
    form.session.selection.select_dispatch(count)


def _remove(form: Form) -> None:
    for index in reversed(command_of(form.experiment.dispatches, form.dispatch)):
        form.set_launch(index, None)
    form.session.selection.select_dispatch(0)
