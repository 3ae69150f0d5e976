"""Which wires join the GPUs of a hive to one another and to the host. A link is a wire each way."""

from itertools import permutations

from explorer.hardware import Gpu

HOST, OUTSIDE = -1, -2  # the latter is a peer that is not simulated
Ends = tuple[int, int]  # from and to; a GPU is its number


def has_fabric(gpu: Gpu, count: int) -> bool:
    """Whether each card has a link of its own to each other. If not, they meet at the host, over PCIe."""
    return gpu.peer_link is not None and gpu.product.fabric_links >= count - 1


def wires_of(gpu: Gpu, count: int) -> list[Ends]:
    """In the order of the counters' block `wire`."""
    others = [HOST, OUTSIDE] if count == 1 and gpu.peer_link else [HOST]
    outer = [ends for own in range(count) for other in others for ends in ((own, other), (other, own))]
    return outer + [(a, b) for a, b in permutations(range(count), 2) if has_fabric(gpu, count)]
