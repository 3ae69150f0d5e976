"""Reports which kernels in a folder compile and load on each GPU, and what the others lack.

python tools/check_kernels.py FOLDER [--gpu hd7970] [--option=-DN=4] [--skip image2d_t]
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from explorer.compiler import Source, compile_source
from explorer.errors import CompilerLimitError, ExplorerError, LocatedError, UnsupportedInstructionError
from explorer.hardware import MAIN_GPUS, load_gpu
from explorer.isa import read_program

LOADS = "load"
BEYOND_LLVM = "are beyond LLVM for this chip"
UNSUPPORTED = "need an unsupported instruction"
REFUSED = "do not compile"


@dataclass(frozen=True)
class Outcome:
    verdict: str
    reasons: tuple[str, ...] = ()


def check(source: Source, processor: str, options: list[str]) -> Outcome:
    try:
        listing = compile_source(source, processor, options)
        for kernel in listing.kernels:
            read_program(listing, kernel.name)
    except CompilerLimitError as error:
        return Outcome(BEYOND_LLVM, reasons(error))
    except UnsupportedInstructionError as error:
        return Outcome(UNSUPPORTED, reasons(error))
    except ExplorerError as error:
        return Outcome(REFUSED, reasons(error))
    return Outcome(LOADS)


def reasons(error: ExplorerError) -> tuple[str, ...]:
    """Without their places, so that each missing mnemonic or builtin is counted once a file."""
    if not isinstance(error, LocatedError):
        return (str(error),)
    return tuple(dict.fromkeys(found.message for found in error.diagnostics if found.severity == "error"))


def kernel_files(paths: list[Path], pattern: str) -> Iterator[Path]:
    for path in paths:
        yield from sorted(path.rglob(pattern)) if path.is_dir() else [path]


def summarise(gpu: str, outcomes: list[Outcome]) -> None:
    print(f"\n{gpu}: of {len(outcomes)} files")
    for verdict, count in Counter(outcome.verdict for outcome in outcomes).most_common():
        print(f"  {count} {verdict}")
        causes = Counter(r for outcome in outcomes if outcome.verdict == verdict for r in outcome.reasons)
        for cause, files in causes.most_common():
            print(f"    {files:4}  {cause}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="folders to search, or kernel files")
    parser.add_argument("--gpu", action="append", help="may be repeated; the four main GPUs by default")
    parser.add_argument("--pattern", default="*.cl", help="the files to take from a folder")
    parser.add_argument("--option", action="append", default=[], help="a compiler option; may be repeated")
    parser.add_argument("--skip", metavar="REGEX", help="leave out files whose path or text matches")
    arguments = parser.parse_args()

    try:
        processors = {gpu: load_gpu(gpu).chip.processor for gpu in arguments.gpu or MAIN_GPUS}
        sources = {path: Source.from_file(path) for path in kernel_files(arguments.paths, arguments.pattern)}
    except ExplorerError as error:
        parser.error(str(error))
    if arguments.skip:
        skip = re.compile(arguments.skip)
        sources = {
            path: source for path, source in sources.items() if not skip.search(f"{path}\n{source.text}")
        }
    if not sources:
        parser.error("no kernel files found")

    outcomes: dict[str, list[Outcome]] = {gpu: [] for gpu in processors}
    for path, source in sources.items():
        for gpu, processor in processors.items():
            outcome = check(source, processor, arguments.option)
            outcomes[gpu].append(outcome)
            if outcome.verdict != LOADS:
                print(f"{gpu}: {path}: {next(iter(outcome.reasons), outcome.verdict)}", flush=True)
    for gpu, found in outcomes.items():
        summarise(gpu, found)
    return any(outcome.verdict in (UNSUPPORTED, REFUSED) for found in outcomes.values() for outcome in found)


if __name__ == "__main__":
    sys.exit(main())
