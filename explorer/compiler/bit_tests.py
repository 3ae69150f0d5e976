"""LLVM's peephole pass goes wrong when one scalar bit is tested both for 0 and for 1.

It drops one compare, since the AND has set SCC already, and then turns that AND into the opposite `s_bitcmp`.
"""

import re
from collections import defaultdict

SHOW_COMPARES = ("-mllvm", "-print-before=peephole-opt")
NO_PEEPHOLE = ("-mllvm", "-disable-peephole")


def tests_a_bit_both_ways(machine_code: str) -> bool:
    """`machine_code` is what `SHOW_COMPARES` logs."""
    for function in machine_code.split("# Machine code for function"):
        compares = defaultdict(set)
        for kind, value, other in re.findall(
            r"S_CMP_(\w+) (?:killed )?(%\d+)\S*, (?:killed )?(%?-?\d+)", function
        ):
            compares[value].add((kind, other))
        if any(len(compares[masked]) > 1 for masked in re.findall(r"(%\d+)\S* = (?:\w+ )*S_AND_B", function)):
            return True
    return False
