"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    str, Argument(metavar="FILE", help="An experiment, a bare kernel file or an example's name.")
]
GpuName = Annotated[
    str | None,
    Option(
        "--gpu",
        "-g",
        metavar="GPU",
        help="hd5870, hd7970, mi100, rx7900xtx or a model file. By default, hd7970.",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a parameter, a model key such as l2.size, an argument, global_size or local_size.",
    ),
]
SourceFile = Annotated[
    Path | None, Option("--source", metavar="FILE", help="Put another kernel file into the experiment.")
]
Kernel = Annotated[
    str | None, Option("--kernel", "-k", metavar="NAME", help="Which of the file's kernels to run.")
]
Defines = Annotated[list[str] | None, Option("-D", metavar="NAME=VALUE", help="Define a macro.")]
CompilerOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="OPTION", help="Another option for the compiler, as in --option=-O1."),
]
Mode = Annotated[str, Option(metavar="NAME", help="timed, estimate, or functional for the outputs alone.")]
Estimate = Annotated[bool, Option("--estimate", help="Time part of a large launch, and extrapolate.")]
MaxCycles = Annotated[int | None, Option(metavar="N", help="The budget that stops an endless kernel.")]
LdsCheck = Annotated[bool, Option(help="Report LDS races and reads of unwritten LDS.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of the report.")]
