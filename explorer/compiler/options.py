"""The compiler options that a user may give. Anything else could load a plugin or write a file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from explorer.errors import InputError, did_you_mean
from explorer.hardware.processors import Target

_LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Oz")
_WAVE_MODES = ("-mwavefrontsize64", "-mno-wavefrontsize64", "-mcumode", "-mno-cumode")
_OPTIMISER = ("-funroll-loops", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize")
_ANY_LANGUAGE = (
    "-w",
    "-ffast-math",
    "-fno-fast-math",
    "-ffinite-math-only",
    "-funsafe-math-optimizations",
    "-fno-signed-zeros",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fno-inline",
    "-munsafe-fp-atomics",
    "-mno-unsafe-fp-atomics",
    *(f"-ffp-contract={mode}" for mode in ("on", "off", "fast")),
)
_OPENCL_VERSIONS = ("CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0")
_BY_LANGUAGE = {
    "opencl": (
        "-cl-denorms-are-zero",
        "-cl-fast-relaxed-math",
        "-cl-finite-math-only",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-single-precision-constant",
        "-cl-strict-aliasing",
        "-cl-uniform-work-group-size",
        "-cl-unsafe-math-optimizations",
        *(f"-cl-std={version}" for version in _OPENCL_VERSIONS),
    ),
    "hip": (
        "-fgpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
        "-fno-hip-fp32-correctly-rounded-divide-sqrt",
        *(f"-std={dialect}++{year}" for dialect in ("c", "gnu") for year in (17, 20, 23)),
    ),
}
_SYNONYMS = {
    "-O": "-O2",
    "-cl-opt-disable": "-O0",
    "-use_fast_math": "-ffast-math",
    "--use_fast_math": "-ffast-math",
    "-std=c++11": "-std=c++17",  # our headers need C++17
    "-std=c++14": "-std=c++17",
    **{f"-cl-std={version.lower()}": f"-cl-std={version}" for version in _OPENCL_VERSIONS},
}
_WITHOUT_EFFECT = ("-g", "-gline-tables-only", "-lineinfo", "-cl-kernel-arg-info", "-cl-no-subgroup-ifp")
_FLAGS = (
    *_LEVELS,
    *_WAVE_MODES,
    *_OPTIMISER,
    *_ANY_LANGUAGE,
    *_BY_LANGUAGE["opencl"],
    *_BY_LANGUAGE["hip"],
    *_WITHOUT_EFFECT,
)
_WARNING = re.compile(r"-W[a-z][a-z0-9+=#-]*")
_MACRO = re.compile(r"([A-Za-z_]\w*(?:\([\w\s,.]*\))?)(?:=([^\n\r\0]*)(?<!\\))?")


@dataclass(frozen=True)
class Options:
    macros: tuple[tuple[str, str | None], ...] = ()  # in order; None undefines
    include_folders: tuple[str, ...] = ()
    level: str = "-O3"
    front_end: tuple[str, ...] = ()
    back_end: tuple[str, ...] = ()

    @property
    def opencl_version(self) -> str:
        asked = [option.removeprefix("-cl-std=CL") for option in self.front_end if "-cl-std=" in option]
        return asked[-1] if asked else "1.2"

    @property
    def directives(self) -> str:
        """The macros as text. It goes after our headers, which `-Dx=1` would otherwise break."""
        return "".join(
            f"#undef {name.partition('(')[0]}\n" + ("" if value is None else f"#define {name} {value}\n")
            for name, value in self.macros
        )


def parse_options(options: Iterable[str], language: str, target: Target) -> Options:
    """Options for another language or generation are dropped, so that one experiment suits every GPU."""
    macros: list[tuple[str, str | None]] = []
    folders: list[str] = []
    front_end: list[str] = []
    back_end: list[str] = []
    level = "-O3"
    for option in _joined(options):
        if option.startswith(("-D", "-U")):
            macros.append(_macro(option))
        elif option.startswith("-I"):
            folders.append(option[2:].strip().replace("\\", "/"))
        elif option.startswith("-cl-std=") and option not in _FLAGS:
            raise InputError(f"'{option}' is not supported; the versions are {', '.join(_OPENCL_VERSIONS)}.")
        elif option not in _FLAGS and not _WARNING.fullmatch(option):
            raise InputError(f"The compiler option '{option}' is not allowed.{did_you_mean(option, _FLAGS)}")
        elif option in _LEVELS:
            level = option
        elif option in _OPTIMISER or (option in _WAVE_MODES and target.has_wave32):
            front_end.append(option)
            back_end.append(option)
        elif option in _ANY_LANGUAGE or option in _BY_LANGUAGE.get(language, ()) or option.startswith("-W"):
            front_end.append(option)
    return Options(tuple(macros), tuple(folders), level, tuple(front_end), tuple(back_end))


def with_absolute_includes(options: Iterable[str], folder: Path | None) -> list[str]:
    """Options that find the same headers for a copy of a source from this folder."""
    if not folder:
        return list(options)
    found, words = [f"-I{folder}"], iter(options)
    for word in words:
        word += next(words, "") if word == "-I" else ""
        found.append(f"-I{folder / word[2:].strip()}" if word.startswith("-I") else word)
    return found


def _joined(options: Iterable[str]) -> Iterator[str]:
    """One string an option, whether the user wrote `-D`, `N=4` or `-DN=4 -O2`."""
    words = iter([options] if isinstance(options, str) else options)
    for word in words:
        if word in ("-D", "-U", "-I"):
            word += str(next(words, ""))
        if not isinstance(word, str) or "\0" in word or word in ("-D", "-U", "-I"):
            raise InputError(f"{word!r} is not a complete compiler option.")
        for option in re.split(r"\s+(?=-[DUIOW]|-(?:cl-|std=|[mf][a-z-]{5})|-[gw]\b)", word.strip()):
            if option:
                yield _SYNONYMS.get(option, option)


def _macro(option: str) -> tuple[str, str | None]:
    match = _MACRO.fullmatch(option[2:].strip())
    if not match:
        raise InputError(f"The compiler option '{option}' should look like -DNAME, -DNAME=VALUE or -UNAME.")
    if option.startswith("-U"):
        return match[1], None
    return match[1], "1" if match[2] is None else match[2]
