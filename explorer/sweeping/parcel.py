"""A plan with every file that it reads, so that it can run on a computer that has none of them."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from explorer.compiler import Source
from explorer.compiler.includes import find_headers
from explorer.compiler.source import EXTENSIONS
from explorer.errors import InputError
from explorer.experiment import Buffer, Launch
from explorer.hardware import Gpu
from explorer.limits import MAX_BUFFER_BYTES
from explorer.sweeping.plan import Plan
from explorer.textfiles import check_file, read_text

_CODE = (*EXTENSIONS["opencl"], *EXTENSIONS["hip"])
# A stopped sweep is found by its fingerprint, which must outlast changes to our classes. So the fields
# of release 0.1.0 are always hashed, and any newer one only when it is not at its default.
_FIRST_FIELDS = """
    args atol axes barrier bookmarks buffers check_lds count cycle description dispatch dispatches
    dynamic_lds expect experiment expression file fill folder global_size gpu gpus guessed image indirect
    indirect_offset kernel key label labels language lesson local_size max max_cycles measures min mode name
    options order overrides parameters path place placement plot queue range reference repeat rtol seed
    shape source stages surface symbols tabs text title type unit value values variants with_next
""".split()  # noqa: SIM905
_NEWER_FIELDS: dict[type, set[str]] = {Buffer: {"image", "gpu"}, Launch: {"name", "gpu"}}  # old names reused
# Likewise for a model: its newer keys, with their defaults.
_NEWER_MODEL_KEYS = re.compile(
    r", (?:(?:crossed_wide_reads|halves_take_turns|stale_reads|ecc)=False|rays=None"
    r"|gds_ordered_cycles=4(?!\d)|tlb_page=2097152"
    r"|(?:vector_to_memory_latency|barrier_cycles|return_queue|tlb_entries|tlb_miss_ns|return_share)=0(?![.\d])"
    r"|ecc_share=0\.0625(?!\d)|(?<=ecc=False, )ecc_share=[\d.]+"
    r"|power=Power\(powertune=False, (?:[^()]|\([^()]*\))*\)"  # switched off, it changes no time
    r"|graphics=Graphics\(contexts=7, draw_ns=20(?:\.0)?, indirect_ns=60(?:\.0)?, vertex_waves_per_cu=4, "
    r"culled_per_drawn=1, screen_tile=32, colour_cache=16384, depth_cache=4096, back_ends_use_l2=False, "
    r"compresses=False\)"
    r"|dma=Dma\(start_ns=1500(?:\.0)?, bytes_per_cycle=64(?:\.0)?, bytes_in_flight=65536\)"
    r"|texture=Texture\(samples_per_cycle=4(?:\.0)?, full_rate_bytes=4, "
    r"filter_latency=40, format_latency=8, lines_per_cycle=1\))"
)


@dataclass(frozen=True)
class _Text:
    """A `Source` with a folder that means the same on any operating system."""

    text: str
    language: str
    name: str
    folder: PurePosixPath | None


class Parcel:
    def __init__(self, plan: Plan) -> None:
        self.files: dict[PurePosixPath, bytes] = {}
        experiment = plan.experiment
        self._handed_in = set(plan.homework.values if plan.homework else ())
        self._home = str(experiment.source.folder or "")
        base, options = experiment.source.folder or Path.cwd(), " ".join(experiment.options)
        names = [name.strip() for name in re.findall(r"(?:^|\s)-I\s*(.+?)(?=\s+-|$)", options)]
        self._include_folders = [_portable(base / name) for name in names]
        self._plan = _mapped(plan, lambda value: self._pack(value, [base / name for name in names]))

    @property
    def fingerprint(self) -> str:
        """A hash of all that could change a point's figures, except the simulator itself."""
        digest = hashlib.sha256()
        for piece in _pieces((self._plan, self.files)):
            digest.update(hashlib.sha256(piece).digest())
        return digest.hexdigest()

    def unpack(self, root: Path) -> Plan:
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)

        def placed(value: Any) -> Any:
            if isinstance(value, _Text):
                if folder := root / value.folder if value.folder else None:
                    folder.mkdir(parents=True, exist_ok=True)
                return Source(value.text, value.language, value.name, folder)
            return root / value if isinstance(value, PurePosixPath) else value

        plan: Plan = _mapped(self._plan, placed)
        options = (*plan.experiment.options, *(f"-I{root / folder}" for folder in self._include_folders))
        return replace(plan, experiment=replace(plan.experiment, options=options))

    def _pack(self, value: Any, search: list[Path]) -> Any:
        if isinstance(value, Source):
            # The folder is left out if it can be, so that a worker compiles once for all points.
            has_headers = value.folder and self._add_headers(value.text, [value.folder, *search])
            folder = _portable(value.folder) if value.folder and has_headers else None
            return _Text(value.text, value.language, value.name, folder)
        if isinstance(value, Path):
            self._add(value)
            if value.suffix.lower() in _CODE or value in self._handed_in:
                with suppress(InputError):
                    self._add_headers(read_text(value), [value.parent, *search])
            return _portable(value)
        return value

    def _add(self, path: Path) -> None:
        """A file that cannot be read is left for the point that needs it to report."""
        with suppress(InputError, OSError):
            check_file(path, 2 * MAX_BUFFER_BYTES)
            if _portable(path) not in self.files:
                self.files[_portable(path)] = path.read_bytes()

    def _add_headers(self, text: str, search: list[Path]) -> bool:
        headers = find_headers(text, search, Path(self._home) if self._home else None)
        for path in headers:
            self._add(path)
        return bool(headers)


def _portable(path: Path) -> PurePosixPath:
    return PurePosixPath(*path.parent.resolve().parts[1:], path.name)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested data, with `change` applied to each path, source and other leaf."""
    if is_dataclass(value) and not isinstance(value, type | Source | _Text):
        return replace(
            value, **{each.name: _mapped(getattr(value, each.name), change) for each in fields(value)}
        )
    if isinstance(value, Mapping):
        return {key: _mapped(each, change) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_mapped(each, change) for each in value)
    return change(value)


def _is_default(value: Any, default: Any) -> bool:
    return not isinstance(value, np.ndarray) and bool(value == default)


def _pieces(value: Any) -> Iterator[bytes]:
    """The bytes to hash. Unlike a pickle's, they are the same in every process."""
    if is_dataclass(value):
        own = [(each, getattr(value, each.name)) for each in fields(value)]
        first = {*_FIRST_FIELDS} - _NEWER_FIELDS.get(type(value), set())
        value = [its for each, its in own if each.name in first] + [
            (each.name, its)
            for each, its in own
            if each.name not in first and not _is_default(its, each.default)
        ]
    elif isinstance(value, Gpu):  # under the names that its sections had in that release
        text = ascii(value).replace("=ChipLayout(", "=Chip(").replace("=DispatchCosts(", "=Dispatch(")
        value = _NEWER_MODEL_KEYS.sub("", text).encode()
    elif isinstance(value, Mapping | frozenset):
        value = list(value.items()) if isinstance(value, Mapping) else sorted(value)
    elif isinstance(value, np.ndarray):
        value = [str(value.dtype), value.shape, value.tobytes()]
    if isinstance(value, list | tuple):
        yield b"%d items" % len(value)
        for each in value:
            yield from _pieces(each)
    else:
        yield value if isinstance(value, bytes) else ascii(value).encode()
