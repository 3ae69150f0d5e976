"""What `hipGetDeviceProperties` and the occupancy calls say, from the model."""

from explorer.hardware import Demand, Gpu, occupancy
from explorer.hardware.processors import Target
from explorer.isa import Program

LARGEST_INT = (1 << 31) - 1
CUDA_GRID_ROWS = 65535
PITCH_ALIGNMENT = 256


def properties(gpu: Gpu, is_cuda: bool) -> dict[str, int]:
    """By field; one that is absent is 0. As in ROCm, a multiprocessor is a WGP on a chip that has them."""
    cu, cus = gpu.cu, gpu.cu.cus_per_wgp
    registers = cus * cu.simds * cu.wave_size * gpu.registers.vgprs * gpu.registers.vgpr_bytes // 4
    target, rows = Target(gpu.chip.processor), CUDA_GRID_ROWS if is_cuda else LARGEST_INT
    minor = 0 if target.is_r600 else int(target.processor[-2])
    memory_mhz = gpu.product.memory_clock_mhz or gpu.memory.gigabits_per_pin * 500
    return {
        # CUDA source is compiled for compute capability 7.0, with warps of 32.
        "major": 7 if is_cuda else target.generation,
        "minor": 0 if is_cuda else minor,
        "gcnArch": 0
        if target.is_r600
        else 100 * target.generation + 10 * minor + int(target.processor[-1], 16),
        "warpSize": 32 if is_cuda else cu.wave_size,
        "multiProcessorCount": max(gpu.chip.compute_units // cus, 1),
        "totalGlobalMem": gpu.memory.usable_size,
        "ECCEnabled": int(gpu.memory.ecc),
        "l2CacheSize": gpu.capacity("l2"),
        "memoryBusWidth": gpu.memory.bus_bits,
        # CUDA's programs work out the bandwidth from two transfers a clock.
        "memoryClockRate": round(1000 * (gpu.memory.gigabits_per_pin * 500 if is_cuda else memory_mhz)),
        "maxThreadsPerMultiProcessor": cus * cu.simds * gpu.usable_wave_slots * cu.wave_size,
        "maxBlocksPerMultiProcessor": cus * cu.max_groups,
        "textureAlignment": PITCH_ALIGNMENT,
        **dict.fromkeys(("clockRate", "clockInstructionRate"), round(1000 * gpu.chip.clock_mhz)),
        **dict.fromkeys(("sharedMemPerBlock", "sharedMemPerBlockOptin"), gpu.lds.max_per_group),
        **dict.fromkeys(
            ("sharedMemPerMultiprocessor", "maxSharedMemoryPerMultiProcessor"), cus * gpu.lds.size
        ),
        **dict.fromkeys(("regsPerBlock", "regsPerMultiprocessor"), registers),
        **dict.fromkeys(
            ("maxThreadsPerBlock", *(f"maxThreadsDim[{i}]" for i in range(3))), cu.max_group_size
        ),
        **dict.fromkeys(("totalConstMem", "memPitch", "maxGridSize[0]"), LARGEST_INT),
        **dict.fromkeys(("maxGridSize[1]", "maxGridSize[2]"), rows),
        **dict.fromkeys(("canMapHostMemory", "unifiedAddressing", "managedMemory"), 1),
        **dict.fromkeys(("concurrentManagedAccess", "concurrentKernels", "deviceOverlap"), 1),
        "asyncEngineCount": max(gpu.product.dma_engines, 1),
    }


def largest_group(gpu: Gpu, program: Program) -> int:
    """The most threads in a block that the kernel allows and that its registers leave room for."""
    most = min(gpu.cu.max_group_size, program.signature.max_group_size)
    return next((size for size in range(most, 0, -32) if active_groups(gpu, program, size, 0)), 0)


def active_groups(gpu: Gpu, program: Program, size: int, dynamic_lds: int) -> int:
    """On one multiprocessor."""
    needs = program.resources
    lds_bytes = needs.lds_bytes + dynamic_lds
    if lds_bytes > gpu.lds.max_per_group or size > min(
        gpu.cu.max_group_size, program.signature.max_group_size
    ):
        return 0
    demand = Demand(
        size, needs.wave_size, needs.vgprs, needs.sgprs, needs.accumulation_vgprs, lds_bytes, needs.wgp_mode
    )
    return int(occupancy(gpu, demand).waves_per_cu * gpu.cu.cus_per_wgp) // demand.waves
