"""Model files to descriptions: names, inheritance, sources and overrides."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from explorer.errors import InputError, did_you_mean
from explorer.hardware.gpu import Gpu
from explorer.paths import MODELS
from explorer.textfiles import read_toml

FORMAT = 1
MAIN_GPUS = ("hd5870", "hd7970", "mi100", "rx7900xtx")
_SPECS_ONLY = MODELS / "specs_only"

Citations = dict[str, object]  # abbreviation: what it stands for
Figures = dict[str, tuple[Any, str]]  # dotted key: value, source


def bundled_gpus() -> list[str]:
    """The four main GPUs, oldest first, then their siblings."""
    return [*MAIN_GPUS, *sorted({path.stem for path in MODELS.glob("*.toml")} - set(MAIN_GPUS))]


def specs_only_gpus() -> list[str]:
    return sorted(path.stem for path in _SPECS_ONLY.glob("*.toml"))


def load_gpu(gpu: str | PathLike[str] | Gpu, overrides: Mapping[str, object] | None = None) -> Gpu:
    """A bundled GPU by name, a model file, or a loaded GPU, with `overrides` by dotted key."""
    loaded = load_specs(gpu, overrides)
    if loaded.specs_only:
        raise InputError(
            f"The {loaded.short_name} is only in the spec table and runs no kernels. "
            f"Choose one of {', '.join(bundled_gpus())}."
        )
    return loaded


def load_specs(gpu: str | PathLike[str] | Gpu, overrides: Mapping[str, object] | None = None) -> Gpu:
    """As `load_gpu`, but it also takes the cards that run no kernels."""
    if isinstance(gpu, Gpu):
        if not overrides:
            return gpu
        origin = gpu.short_name
        values = gpu.model_dump(exclude={"provenance"}, exclude_none=True)
        figures = {key: (value, gpu.provenance.get(key, "")) for key, value in _flatten(values)}
    else:
        path = _locate(gpu, Path())
        is_bundled = path.is_relative_to(MODELS)
        origin = path.stem if is_bundled else str(path)
        figures = (_bundled_figures(path) if is_bundled else _read_figures(path, (), {})) | {
            "key": (path.stem, "")
        }
    if overrides:
        figures |= {key: (value, "changed by you") for key, value in overrides.items()}
        origin += " as changed"
    return _validate(figures, origin)


@cache
def _bundled_figures(path: Path) -> Figures:
    return _read_figures(path, (), {})


def model_keys(section: type[BaseModel] = Gpu) -> list[str]:
    """Every dotted key that a model file may hold."""
    keys = []
    for name, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        keys += [f"{name}.{key}" for key in model_keys(inner[0])] if inner else [name]
    return [key for key in keys if key != "provenance"]


def _locate(gpu: str | PathLike[str], folder: Path) -> Path:
    if not isinstance(gpu, str | PathLike):
        raise InputError(f"A GPU is a name or a model file's path, not {gpu!r}.")
    name = re.sub(r"[\s_-]|^radeon|^instinct|edition$", "", str(gpu).lower())
    names = bundled_gpus()
    if name in names:
        return MODELS / f"{name}.toml"
    if name in specs_only_gpus():
        return _SPECS_ONLY / f"{name}.toml"
    path = folder / gpu
    if path.suffix.lower() == ".toml" or path.is_file():
        return path
    raise InputError(
        f"There is no GPU '{gpu}'.{did_you_mean(name, names)} "
        f"Choose one of {', '.join(names)}, or give a model file's path."
    )


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and "value" not in value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_figures(path: Path, children: tuple[Path, ...], citations: Citations) -> Figures:
    """Adds the file's abbreviations to `citations`, so that its children can use them."""
    if path.resolve() in children:
        raise InputError(f"{path} extends itself.")
    table = read_toml(path)
    version = table.pop("format", FORMAT)
    if version != FORMAT:
        newer = isinstance(version, int) and version > FORMAT
        cause = "is from a newer GPU Explorer" if newer else "has an unknown format"
        raise InputError(f"{path} {cause} (format {version!r}); this one reads format {FORMAT}.")
    figures: Figures = {}
    if "extends" in table:
        parent = _read_figures(
            _locate(table.pop("extends"), path.parent), (*children, path.resolve()), citations
        )
        figures = _inherit(parent, table.pop("without", []), path)
    sources = table.pop("sources", {})
    if not isinstance(sources, dict):
        raise InputError(f"{path}: sources must be a table of citations.")
    citations |= sources
    for key, value in _flatten(table):
        if not isinstance(value, dict):
            figures[key] = (value, "")
        elif unknown := sorted(value.keys() - {"value", "source"}):
            raise InputError(f"{path}: {key} has '{unknown[0]}'; a figure has only a value and a source.")
        else:
            figures[key] = (value["value"], _cite(str(value.get("source", "")), citations))
    return figures


def _inherit(parent: Figures, without: object, path: Path) -> Figures:
    """The parent's figures, less the keys and sections in `without`. Their sources spoke of the parent."""
    if not isinstance(without, list):
        raise InputError(f'{path}: without must be a list of keys or sections, such as ["matrix"].')
    figures = {key: figure for key, figure in parent.items() if key != "validated"}
    for name in without:
        dropped = [key for key in parent if f"{key}.".startswith(f"{name}.")]
        if not dropped:
            raise InputError(f"{path}: without names '{name}', which its parent does not have.")
        figures = {key: figure for key, figure in figures.items() if key not in dropped}
    note = f" (as on the {parent.get('short_name', ('parent',))[0]})"
    return {
        key: (value, source + note if source and "(as on the " not in source else source)
        for key, (value, source) in figures.items()
    }


def _cite(source: str, citations: Mapping[str, object]) -> str:
    """Spell out the file's abbreviations."""
    return re.sub(r"[A-Z][A-Z0-9-]+", lambda word: str(citations.get(word[0], word[0])), source)


def _validate(figures: Figures, origin: str) -> Gpu:
    known = set(model_keys())
    tree: dict[str, Any] = {"provenance": {key: source for key, (_, source) in figures.items() if source}}
    for key, (value, _) in figures.items():
        if key not in known:
            raise InputError(
                f"{origin}: there is no model key '{key}'.{did_you_mean(str(key), sorted(known))}"
            )
        *sections, leaf = key.split(".")
        table = tree
        for section in sections:
            table = table.setdefault(section, {})
        table[leaf] = value
    try:
        return Gpu.model_validate(tree)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"] if str(part).isidentifier())
        cause = problem["msg"].removeprefix("Value error, ").replace("Field required", "it is missing")
        given = f" = {figures[key][0]!r}" if key in figures else ""
        place = f"{origin}: {key}{given}" if key else origin
        raise InputError(f"{place}: {cause[0].lower()}{cause[1:]}.") from error
