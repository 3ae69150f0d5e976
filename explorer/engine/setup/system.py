"""One GPU or a hive of them: the clock that they share, their chips, and the wires between."""

from itertools import permutations

import numpy as np

from explorer.engine.activity import CounterLayout
from explorer.engine.setup.chip import ChipTables, ticks
from explorer.engine.setup.storage import Storage, address, assign
from explorer.engine.state.memory import Home, Link, Wire
from explorer.engine.state.system import Chip, System
from explorer.engine.wires import HOST, OUTSIDE, Ends, has_fabric, wires_of
from explorer.hardware import Gpu


class SystemTables:
    def __init__(self, gpu: Gpu, count: int) -> None:
        self.gpu, self.storage, self.layout = gpu, Storage(), CounterLayout(gpu, count)
        self.record, records = self.storage.allocate(System, 1), self.storage.allocate(Chip, count)
        self.chips = [ChipTables(self.layout, self.record, records[n : n + 1]) for n in range(count)]
        assign(self.record, chips=address(records), chip_count=count)
        records["number"] = np.arange(count)
        self._ends = wires_of(gpu, count)
        self.wires = self.storage.allocate(Wire, len(self._ends))
        for wire, (sender, receiver) in zip(self.wires, self._ends, strict=True):
            assign(
                wire,
                opposite=self._wire((receiver, sender)),
                sender=self._port(sender, receiver),
                receiver=self._port(receiver, sender),
            )
        self._links = self.storage.allocate(Link, count * (Home.GPU + count)).reshape(count, -1)
        records["links"] = address(self._links, np.arange(count))
        self._lay_links(count)
        self.set_clock(gpu.chip.clock_mhz)

    def _wire(self, ends: Ends) -> int:
        return int(address(self.wires, self._ends.index(ends)))

    def _port(self, own: int, other: int) -> int:
        """The counters at this end of a wire, if a simulated GPU is there."""
        if own < 0:
            return 0
        if other == HOST:
            return int(self.chips[own].counters_of("host_link")[0])
        return int(self.chips[own].counters_of("peer_link")[max(other - (other > own), 0)])

    def _lay_links(self, count: int) -> None:
        def lay(own: int, home: int, other: int, **more: int) -> None:
            inwards, outwards = self._wire((other, own)), self._wire((own, other))
            kind = Home.HOST if other == HOST else Home.OUTSIDE
            assign(
                self._links[own, home], kind=kind, inwards=inwards, outwards=outwards, **{"owner": -1} | more
            )

        for own in range(count):
            lay(own, Home.HOST, HOST)
            lay(own, Home.OUTSIDE, OUTSIDE if (own, OUTSIDE) in self._ends else HOST)
        for own, other in permutations(range(count), 2):
            if has_fabric(self.gpu, count):
                lay(own, Home.GPU + other, other, owner=other)
            else:
                far = {"far_inwards": self._wire((other, HOST)), "far_outwards": self._wire((HOST, other))}
                lay(own, Home.GPU + other, HOST, owner=other, **far)

    def set_clock(self, mhz: float) -> None:
        """The links keep their pace, as memory does."""
        for chip in self.chips:
            chip.set_clock(mhz)
        models = list(self.gpu.links.values())
        for wire, ends in zip(self.wires, self._ends, strict=True):
            link = models[HOST not in ends]
            cycles = 32 * mhz * 1e6 / link.bytes_per_second
            wire["sector_ticks"] = ticks(cycles / link.payload_share)
            wire["return_ticks"] = ticks(cycles * link.return_share) if link.return_share else 0
        for kind, link in enumerate(models, Home.HOST):
            self._links["latency"][self._links["kind"] == kind] = round(self.chips[0].cycles(link.latency_ns))
