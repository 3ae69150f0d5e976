"""From what is in the editors to something that can run. A worker does this after every change. No Qt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from explorer.compiler import Listing, Signature, Source, edit_listing, shown_lines
from explorer.compiler.source import code_only
from explorer.errors import ExplorerError, InputError
from explorer.experiment import Prepared, compile_experiment, prepare
from explorer.experiment.expressions import resolve_parameters, substitute, with_iteration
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
    """The user's `text` replaces the compiler's listing for as long as that still equals `original`."""

    original: str
    text: str


@dataclass(frozen=True)
class Draft:
    setup: Setup
    gpu: Gpu  # before the experiment's overrides
    listing_edit: ListingEdit | None = None
    shelf: Mapping[str, Setup] = field(default_factory=dict)  # other kernels' setups


@dataclass(frozen=True)
class Build:
    """As much as could be made before `error`. The sequences have an entry for each launch."""

    draft: Draft
    setup: Setup  # the draft's, with a kernel chosen and the gaps in its launches guessed
    compiled: Sequence[Listing] = ()
    signatures: Sequence[Signature] = ()
    edited: Listing | None = None
    programs: Sequence[Program] = ()
    prepared: Prepared | None = None
    error: ExplorerError | None = None


def build(draft: Draft) -> Build:
    guessed = _guess(draft)
    return guessed if guessed.error else _prepare(guessed)


def _guess(draft: Draft) -> Build:
    """Complete each launch from its kernel's signature. That takes a first compilation."""
    setup, compiled, signatures = draft.setup, [], []
    try:
        if not setup.experiment.source.text.strip():
            raise NothingToBuildError("The editor is empty: paste a kernel into it, or open an example.")
        if len(setup.experiment.dispatches) <= 1 and not (setup.launch().stage or _names_a_kernel(setup)):
            listing = compile_experiment(setup.with_kernel(None).experiment, draft.gpu)
            if not listing.kernels:
                compiled.append(listing)
                listing.kernel(next(iter(listing.unbuilt), None))  # raises the reason
            setup = _with_one_of(listing.kernels, draft)
        parameters = with_iteration(resolve_parameters(setup.experiment.parameters, {}))
        for dispatch in range(max(len(setup.experiment.dispatches), 1)):
            compiled.append(listing := compile_experiment(setup.experiment, draft.gpu, dispatch))
            name = setup.launch(dispatch).kernel
            signatures.append(listing.kernel(substitute(name, parameters) if name else None))
            variables = {variable.name for variable in listing.variables}
            symbols = {name: value for name, value in setup.experiment.symbols.items() if name in variables}
            setup = setup if signatures[-1].stage else setup.changed(symbols=symbols)
            setup = setup.filled(signatures[-1], dispatch)
    except ExplorerError as error:
        return Build(draft, setup, compiled, signatures, error=error)
    return Build(draft, setup, compiled, signatures)


def _prepare(made: Build) -> Build:
    """The code depends on the group size, so these listings may differ from those that the guess used."""
    experiment, gpu, edit = made.setup.experiment, made.draft.gpu, made.draft.listing_edit
    try:
        compiled = [compile_experiment(experiment, gpu, index) for index in range(len(made.signatures))]
        made = replace(made, compiled=compiled)
        if edit and (original := next((each for each in compiled if each.text == edit.original), None)):
            made = replace(made, edited=(edited := replace(original, text=edit.text)))
            prepared = prepare(experiment, gpu, listing=edit_listing(original, edit.text, EDITED_LISTING))
            return _with_programs(replace(made, prepared=_as_listed(prepared, edited)))
        try:
            return _with_programs(replace(made, prepared=prepare(experiment, gpu)))
        except InputError as error:  # the listing is worth showing even while the launch is wrong
            return _with_programs(replace(made, error=error))
    except ExplorerError as error:
        return replace(made, error=error)


def _with_programs(made: Build) -> Build:
    programs = []
    for index, (listing, signature) in enumerate(zip(made.compiled, made.signatures, strict=True)):
        dispatch = made.prepared.first_dispatch(index) if made.prepared else None
        programs.append(dispatch.program if dispatch else read_program(listing, signature.name))
    return replace(made, programs=programs)


def _as_listed(prepared: Prepared, edited: Listing) -> Prepared:
    workload = prepared.workload
    dispatches = tuple(
        each
        if each.stage or workload.is_generator(number)
        else replace(each, program=_relocated(each.program, edited))
        for number, each in enumerate(workload.dispatches)
    )
    return replace(prepared, workload=replace(workload, dispatches=dispatches))


def _relocated(program: Program, edited: Listing) -> Program:
    """The assembler took the edited listing for source. Point its lines back at the user's source."""
    signature = edited.kernel(program.signature.name)
    origins = {line.number: line.source_line for line in shown_lines(edited, signature)}
    instructions = tuple(
        replace(each, listing_line=each.source_line, source_line=origins.get(each.source_line, 0))
        for each in program.instructions
    )
    return replace(program, listing=edited, signature=signature, instructions=instructions)


def _names_a_kernel(setup: Setup) -> bool:
    """Whether the launch names a kernel that is still in the text."""
    wanted = re.split(r"[<$]", setup.launch().kernel or "")[0].split("::")[-1]
    return bool(wanted and re.search(rf"\b{re.escape(wanted)}\b", code_only(setup.experiment.source.text)))


def _with_one_of(kernels: Sequence[Signature], draft: Draft) -> Setup:
    """The launch moves to the first kernel, and keeps its settings if that looks like a mere renaming."""
    setup, first, source = draft.setup, kernels[0], draft.setup.experiment.source
    if any(kernel.name == setup.launch().kernel for kernel in kernels):
        return setup  # a macro makes its name
    if first.name not in draft.shelf and setup.suits(first):
        return setup.with_kernel(first.name)
    setup = setup.for_kernel(first.name, draft.shelf, same_file=False)
    if source.folder and source.folder.is_relative_to(RESOURCES) and not setup.experiment.title:
        return setup.changed(source=Source(source.text, source.language))  # no longer the example
    return setup
