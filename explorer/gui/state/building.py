"""From what is in the editors to something that can run. A worker does this after every change. No Qt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from explorer.compiler import Listing, Signature, Source, edit_listing, shown_lines
from explorer.compiler.source import code_only
from explorer.errors import ExplorerError, InputError
from explorer.experiment import Prepared, compile_experiment, prepare
from explorer.experiment.expressions import resolve_parameters, substitute
from explorer.gui.state.setup import Setup
from explorer.hardware import Gpu
from explorer.isa import read_program
from explorer.isa.program import Program
from explorer.paths import RESOURCES

EDITED_LISTING = "the edited listing"  # what messages about its lines call it


class NothingToBuildError(ExplorerError):
    """Not a problem to list: an empty editor is where people start."""


@dataclass(frozen=True)
class ListingEdit:
    """It stands in for the compiler's listing only while that is still the one that was edited."""

    original: str
    text: str


@dataclass(frozen=True)
class Draft:
    setup: Setup
    gpu: Gpu  # before the experiment's overrides
    listing_edit: ListingEdit | None = None
    shelf: Mapping[str, Setup] = field(default_factory=dict)  # other kernels' setups


@dataclass
class Build:
    """As much as could be made before `error`. The lists go by dispatch."""

    draft: Draft
    setup: Setup
    compiled: list[Listing] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    edited: Listing | None = None
    programs: list[Program] = field(default_factory=list)
    prepared: Prepared | None = None
    error: ExplorerError | None = None


def build(draft: Draft) -> Build:
    made = Build(draft, draft.setup)
    try:
        if not draft.setup.experiment.source.text.strip():
            raise NothingToBuildError("The editor is empty: paste a kernel into it, or open an example.")
        for dispatch in range(max(len(draft.setup.experiment.dispatches), 1)):
            _compile(made, dispatch)
        edit = draft.listing_edit
        if original := next((each for each in made.compiled if edit and each.text == edit.original), None):
            made.edited = replace(original, text=edit.text if edit else "")
            _prepare_edited(made, original, made.edited)
        else:
            _prepare(made)
    except ExplorerError as error:
        made.error = error
    return made


def _prepare(made: Build) -> None:
    try:
        made.prepared = prepare(made.setup.experiment, made.draft.gpu)
    except InputError:  # the listing is worth showing even while the launch is wrong
        _list_programs(made)
        raise
    _list_programs(made)


def _list_programs(made: Build) -> None:
    """One for each launch, however often it runs."""
    for index, (listing, signature) in enumerate(zip(made.compiled, made.signatures, strict=True)):
        dispatch = made.prepared.first_dispatch(index) if made.prepared else None
        made.programs.append(dispatch.program if dispatch else read_program(listing, signature.name))


def _prepare_edited(made: Build, original: Listing, edited: Listing) -> None:
    assembled = edit_listing(original, edited.text, EDITED_LISTING)
    prepared = prepare(made.setup.experiment, made.draft.gpu, listing=assembled)
    dispatches = [
        replace(each, program=_relocated(each.program, edited)) for each in prepared.workload.dispatches
    ]
    made.prepared = replace(prepared, workload=replace(prepared.workload, dispatches=tuple(dispatches)))
    _list_programs(made)


def _relocated(program: Program, edited: Listing) -> Program:
    """To the assembler the edited text was the source. Here it is the listing again, of the real source."""
    signature = edited.kernel(program.signature.name)
    origins = {line.number: line.source_line for line in shown_lines(edited, signature)}
    instructions = tuple(
        replace(each, listing_line=each.source_line, source_line=origins.get(each.source_line, 0))
        for each in program.instructions
    )
    return replace(program, listing=edited, signature=signature, instructions=instructions)


def _compile(made: Build, dispatch: int) -> None:
    gpu = made.draft.gpu
    if len(made.setup.experiment.dispatches) <= 1:
        _follow_the_kernel(made)
    experiment = made.setup.experiment
    name = made.setup.launch(dispatch).kernel
    name = substitute(name, resolve_parameters(experiment.parameters, {})) if name else None
    made.compiled.append(listing := compile_experiment(experiment, gpu, dispatch))
    made.signatures.append(signature := listing.kernel(name))
    variables = {variable.name for variable in listing.variables}
    symbols = {name: value for name, value in experiment.symbols.items() if name in variables}
    made.setup = made.setup.changed(symbols=symbols).filled(signature, dispatch)
    made.compiled[dispatch] = compile_experiment(made.setup.experiment, gpu, dispatch)  # for its group size


def _follow_the_kernel(made: Build) -> None:
    """When the launch names no kernel, or one that the text has lost, move to the first that it has."""
    setup, source = made.setup, made.setup.experiment.source
    wanted = re.split(r"[<$]", setup.launch().kernel or "")[0].split("::")[-1]
    if wanted and re.search(rf"\b{re.escape(wanted)}\b", code_only(source.text)):
        return
    unnamed = setup.with_launch(0, replace(setup.launch(), kernel=None))
    listing = compile_experiment(unnamed.experiment, made.draft.gpu)
    if not listing.kernels:
        made.compiled.append(listing)
        listing.kernel(next(iter(listing.unbuilt), None))  # raises the reason
    if any(kernel.name == setup.launch().kernel for kernel in listing.kernels):
        return  # a macro makes its name
    first = listing.kernels[0]
    if first.name not in made.draft.shelf and setup.suits(first):
        made.setup = setup.with_launch(0, replace(setup.launch(), kernel=first.name))
    else:
        made.setup = setup.for_kernel(first.name, made.draft.shelf, same_file=False)
        if source.folder and source.folder.is_relative_to(RESOURCES) and not made.setup.experiment.title:
            made.setup = made.setup.changed(
                source=Source(source.text, source.language)
            )  # no longer the example
