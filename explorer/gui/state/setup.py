"""A launch as the user has shaped it, and how it follows the source through edits. No Qt."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from explorer.compiler import Signature
from explorer.experiment import Buffer, Experiment, Launch, fill_launch


def lacks_size(value: object) -> bool:
    """An edit may set a buffer's fill alone. Its size is then still guessed."""
    return (
        isinstance(value, Buffer)
        and not value.instances
        and all(each is None for each in (value.count, value.shape, value.file, value.values))
    )


@dataclass(frozen=True, eq=False)
class Setup:
    """`edits` go to `fill_launch`, by dispatch. An argument's edit is kept while it is out of the source."""

    experiment: Experiment
    edits: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)

    def launch(self, dispatch: int = 0) -> Launch:
        return self.experiment.dispatches[dispatch] if self.experiment.dispatches else Launch()

    def value(self, dispatch: int, key: str) -> tuple[Any, bool]:
        """A setting as the user left it, even if no build has taken it up yet, and whether it is a guess."""
        launch, (section, _, name) = self.launch(dispatch), key.partition(".")
        owners = self.edits.values() if section == "buffers" else [self.edits.get(dispatch, {})]
        for edits in owners:
            if edits.get(key) is not None:
                return edits[key], False
        if section == "buffers":
            return self.experiment.buffers.get(name), key in launch.guessed
        if section == "args":
            return launch.args.get(name) if isinstance(launch.args, Mapping) else None, key in launch.guessed
        return getattr(launch, key), key in launch.guessed

    def changed(self, **fields: Any) -> "Setup":
        return replace(self, experiment=replace(self.experiment, **fields))

    def with_edit(self, dispatch: int, key: str, value: Any) -> "Setup":
        # Dispatches share their buffers, so a buffer's latest edit replaces all earlier ones.
        shared = key if key.startswith("buffers.") else None
        edits = {index: {k: v for k, v in own.items() if k != shared} for index, own in self.edits.items()}
        return replace(self, edits=edits | {dispatch: {**edits.get(dispatch, {}), key: value}})

    def with_launch(self, dispatch: int, launch: Launch | None) -> "Setup":
        """Replaces a dispatch, adds one at the end, or with None removes one."""
        launches = list(self.experiment.dispatches)
        launches[dispatch : dispatch + 1] = [launch] if launch else []
        edits = self.edits
        if launch is None:
            edits = {index - (index > dispatch): own for index, own in edits.items() if index != dispatch}
        return Setup(replace(self.experiment, dispatches=tuple(launches)), edits)

    def with_kernel(self, name: str | None, dispatch: int = 0) -> "Setup":
        return self.with_launch(dispatch, replace(self.launch(dispatch), kernel=name))

    def filled(self, signature: Signature, dispatch: int) -> "Setup":
        names = {f"args.{argument.name}" for argument in signature.arguments}
        edits = self.edits.get(dispatch, {})
        args = self.launch(dispatch).args
        if signature.stage and isinstance(args, Mapping) and len(args) != len(names):
            # No guess could replace a shader's value, so one that leaves the source is kept as an edit.
            gone = {key: value for name, value in args.items() if (key := f"args.{name}") not in names}
            edits = gone | dict(edits)
        fitting = {key: edits[key] for key in edits if key in names or not key.startswith("args.")}
        sizeless = {key: value for key, value in fitting.items() if lacks_size(value)}
        if sizeless:
            guessed = fill_launch(
                self.experiment, signature, fitting | dict.fromkeys(sizeless), dispatch
            ).buffers
            for key, buffer in sizeless.items():
                guess = guessed.get(key.removeprefix("buffers."), Buffer())
                fitting[key] = replace(
                    buffer, count=guess.count, shape=guess.shape, type=buffer.type or guess.type
                )
        experiment = fill_launch(self.experiment, signature, fitting, dispatch)
        return Setup(experiment, {**self.edits, dispatch: edits} if edits else self.edits)

    def suits(self, signature: Signature) -> bool:
        """Whether this kernel looks like the one that the launch was made for, under another name."""
        args = self.launch().args
        if not isinstance(args, Mapping):
            return len(args) in (0, len(signature.arguments))
        return args.keys() == {argument.name for argument in signature.arguments}

    def for_kernel(self, name: str, shelf: Mapping[str, "Setup"], same_file: bool) -> "Setup":
        """The setup last used for another kernel, or else a blank one."""
        own = self.experiment
        blank = Experiment(own.source, (Launch(name),), path=own.path)
        if same_file:
            blank = replace(blank, options=own.options, parameters=own.parameters, symbols=own.symbols)
        return shelf.get(name, Setup(blank)).changed(source=own.source, overrides=own.overrides)
