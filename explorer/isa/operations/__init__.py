"""What each operation computes, declared once for all four instruction sets."""

from explorer.isa.operations import (  # noqa: F401  (importing a table defines its rows)
    bits,
    compares,
    conversions,
    division,
    floats,
    graphics,
    integers,
    rounding,
    scalars,
    transcendentals,
    vliw,
)
from explorer.isa.operations.table import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation"]
