"""The YAML block in which an amdgcn listing describes its kernels.

The keys are those of "Code Object V3 and Above Metadata" in LLVM's AMDGPUUsage.
"""

import re
from typing import Any

from explorer.compiler.listing import Signature

METADATA = re.compile(r"^[ \t]*\.amdgpu_metadata\b.*?\n(.*?)^[ \t]*\.end_amdgpu_metadata\b", re.M | re.S)
Entry = dict[str, Any]


def read_metadata(text: str) -> Entry:
    """Every scalar is left a string, or an argument called `n` or `y` would be a YAML boolean."""
    import yaml  # slow to import, and not needed for a cached listing

    match = METADATA.search(text)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return (yaml.load(match[1], loader) if match else None) or {}


def kernel_entries(text: str) -> dict[str, Entry]:
    """By each kernel's label."""
    entries = read_metadata(text).get("amdhsa.kernels") or []
    return {entry[".symbol"].removesuffix(".kd"): entry for entry in entries}


def explicit_arguments(entry: Entry) -> list[Entry]:
    return [item for item in entry.get(".args") or [] if not item[".value_kind"].startswith("hidden_")]


def launch_signature(symbol: str, entry: Entry) -> Signature:
    """All that the metadata says of a kernel but its explicit arguments."""
    hidden = {
        item[".value_kind"]: (int(item[".offset"]), int(item[".size"]))
        for item in entry.get(".args") or []
        if item[".value_kind"].startswith("hidden_") and item[".value_kind"] != "hidden_none"
    }
    x, y, z = map(int, entry.get(".reqd_workgroup_size", (0, 0, 0)))
    return Signature(
        name=entry[".name"],
        symbol=symbol,
        arguments=(),
        argument_bytes=int(entry[".kernarg_segment_size"]),
        hidden=hidden,
        required_group_size=(x, y, z) if x else None,
        max_group_size=int(entry.get(".max_flat_workgroup_size", 1024)),
    )
