"""Texture objects. A handle is the address of its descriptors, so it also works in a struct or a buffer."""

import struct
from dataclasses import dataclass, replace

import numpy as np

from explorer.engine.images import ALIGNMENT, MAX_LEVEL, MAX_SIDE, Addressing, Filter, ImageLayout, Sampling
from explorer.engine.setup.descriptors import header
from explorer.hardware.processors import Target
from explorer.programs.hip.arrays import Arrays, layout_of
from explorer.programs.hip.memory import Block, Kind, Memory
from explorer.programs.hip.statuses import Refusal, Status
from explorer.programs.session import Session
from explorer.programs.transport import Client
from explorer.runtime.buffers import ImageView

# The structs of resources/include/hip/detail/texture_calls.h.
_RESOURCE, _TEXTURE = "I4xQ5i4x3Q", "6I4f3I3f2I"
_ARRAY, _MIPMAPPED, _LINEAR, _PITCHED = range(4)
_ADDRESSINGS: tuple[Addressing, ...] = ("repeat", "clamp_to_edge", "mirrored_repeat", "clamp")
_FILTERS: tuple[Filter, ...] = ("nearest", "linear")


@dataclass(frozen=True)
class _Texture:
    descriptors: Block
    texels: Block
    view: ImageView
    resource: tuple[int, ...]  # as the program described them
    settings: tuple[float, ...]


class Textures(Arrays):
    def __init__(self, session: Session, client: Client, memory: Memory) -> None:
        super().__init__(session, client, memory)
        self._textures: dict[int, _Texture] = {}

    def view(self, handle: int) -> ImageView:
        """For a kernel's argument."""
        texture = self._texture(handle)
        if texture.texels not in self._memory.blocks:
            raise Refusal("the memory of its texture has been freed.", Status.INVALID_HANDLE)
        return texture.view

    def _texture(self, handle: int) -> _Texture:
        texture = self._textures.get(handle)
        if not (texture and texture.descriptors in self._memory.blocks):
            raise Refusal("its texture was never created, or has been destroyed.", Status.INVALID_HANDLE)
        return texture

    def CreateTextureObject(self, to: int, resource_address: int, settings_address: int, view: int) -> None:
        self._put(to, "Q", 0)
        if view:
            raise Refusal("resource views are not supported.", Status.NOT_SUPPORTED)
        resource, settings = self._get(resource_address, _RESOURCE), self._get(settings_address, _TEXTURE)
        texels, offset, layout = self._resource(resource)
        layout, sampling = _as_read(layout, settings)
        address, generation = (
            texels.buffer.address + offset,
            Target(self._session.gpu.chip.processor).generation,
        )
        # The plain address at the end lets a capture find the texels from the handle.
        data = header(layout, sampling, address, generation) + struct.pack("Q", address)
        descriptors = self._memory.allocate(Kind.DEVICE, len(data))
        descriptors.buffer.write(np.frombuffer(data, np.uint8))
        made = ImageView(texels.buffer, offset, layout, sampling)
        self._textures[descriptors.address] = _Texture(descriptors, texels, made, resource, settings)
        self._put(to, "Q", descriptors.address)

    def _resource(self, resource: tuple[int, ...]) -> tuple[Block, int, ImageLayout]:
        kind, address, *channels, width, height, pitch = resource
        if kind in (_ARRAY, _MIPMAPPED):
            array = self._array(address)
            if kind == _MIPMAPPED:
                return array.block, 0, array.layout
            slices, rows, columns = array.layout.extent(array.level)
            one_level = replace(array.layout, width=columns, height=rows, slices=slices, levels=1)
            return array.block, array.layout.level_starts[array.level], one_level
        if kind not in (_LINEAR, _PITCHED):
            raise Refusal(f"{kind} is no type of resource.")
        texel = layout_of("1d", (1, 1, 1), channels).texel_bytes
        if kind == _LINEAR:
            layout, size = layout_of("1d_buffer", (width // texel, 1, 1), channels), width
        elif pitch % texel or not width <= pitch // texel <= MAX_SIDE:
            reason = f"its pitch must hold from {width:,} to {MAX_SIDE:,} whole texels of {texel} bytes."
            raise Refusal(reason, Status.INVALID_PITCH)
        else:
            layout = replace(layout_of("2d", (width, height, 1), channels), pitch=pitch // texel)
            size = (height - 1) * pitch + width * texel
        block, offset = self._memory.find(address)
        if not block:
            raise Refusal("its devPtr is not the GPU's memory. Is it a host pointer, or has it been freed?")
        if offset % ALIGNMENT:
            raise Refusal(f"its devPtr must be a multiple of textureAlignment, which is {ALIGNMENT} bytes.")
        if offset + size > block.size:
            raise Refusal(f"its {size:,} bytes from byte {offset:,} do not fit a buffer of {block.size:,}.")
        block.is_known_to_kernels = True
        return block, offset, layout

    def DestroyTextureObject(self, handle: int) -> None:
        if handle:
            self._memory.release(self._texture(handle).descriptors)
            del self._textures[handle]

    def GetTextureObjectResourceDesc(self, to: int, handle: int) -> None:
        self._put(to, _RESOURCE, *self._texture(handle).resource)

    def GetTextureObjectTextureDesc(self, to: int, handle: int) -> None:
        self._put(to, _TEXTURE, *self._texture(handle).settings)


def _as_read(layout: ImageLayout, settings: tuple[float, ...]) -> tuple[ImageLayout, Sampling]:
    """What a `hipTextureDesc` makes of the texels."""
    *modes, filter_, fractions, is_srgb = map(int, settings[:6])
    normalized, anisotropy, mip_filter = map(int, settings[10:13])
    border, (bias, *clamps) = settings[6:10], settings[13:16]
    if max(modes) >= len(_ADDRESSINGS) or max(filter_, mip_filter, fractions) > 1:
        raise Refusal("one of its modes is unknown. Was the description set to zeros first?")
    if is_srgb or anisotropy > 1 or bias or (any(border) and _ADDRESSINGS.index("clamp") in modes):
        reason = "sRGB, anisotropic filtering, a level bias and a border colour are not supported."
        raise Refusal(reason, Status.NOT_SUPPORTED)
    is_integer = "int" in layout.element
    if fractions and layout.element.endswith("int32"):
        raise Refusal("only integers of 8 or 16 bits can be read as floats.", Status.INVALID_READ_MODE)
    if filter_ and is_integer and not fractions and layout.shape != "1d_buffer":
        raise Refusal("a linear filter needs texels that are read as floats.", Status.INVALID_FILTER)
    # Coordinates that count texels do not repeat.
    x, y, z = (_ADDRESSINGS[mode] if normalized or mode % 2 else "clamp_to_edge" for mode in modes)
    sampling = Sampling(bool(normalized), (x, y, z), _FILTERS[filter_], _FILTERS[mip_filter])
    if layout.levels > 1:
        lowest, highest = np.nan_to_num(clamps).clip(0, MAX_LEVEL).tolist()
        sampling = replace(sampling, level_range=(lowest, highest))
    return replace(layout, fractions=bool(fractions and is_integer)), sampling
