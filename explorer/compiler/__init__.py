"""Source text to assembly and kernel signatures, by the clang inside the `ziglang` package."""

from explorer.compiler.build import compile_source
from explorer.compiler.listing import Argument, Field, Listing, Signature, Variable
from explorer.compiler.source import LANGUAGES, Source, detect_language

__all__ = [
    "LANGUAGES",
    "Argument",
    "Field",
    "Listing",
    "Signature",
    "Source",
    "Variable",
    "compile_source",
    "detect_language",
]
