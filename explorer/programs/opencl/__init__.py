"""An OpenCL 1.2 platform. The library that programs load, resources/programs/opencl.c, sends calls here."""

from pathlib import Path

# These add their entry points.
from explorer.programs.opencl import building, image_transfers, kernels, transfers  # noqa: F401
from explorer.programs.opencl.buffers import Buffer
from explorer.programs.opencl.calls import ENTRIES
from explorer.programs.opencl.objects import Context, Driver, Object, text, uint
from explorer.programs.opencl.status import Refusal, Status
from explorer.programs.session import Session
from explorer.programs.toolchain import NATIVE, shared_library
from explorer.programs.transport import Client

# Calls that are not offered and that return an object, with the number of words before the status's address.
_MAKERS_LEFT_OUT = {
    "clCreateImageWithProperties": 6,
    **{"clCreateFromGLBuffer": 3, "clCreateFromGLRenderbuffer": 3, "clCreateEventFromGLsyncKHR": 2},
    **{"clCreateFromGLTexture": 5, "clCreateFromGLTexture2D": 5, "clCreateFromGLTexture3D": 5},
    **{"clCreateFromEGLImageKHR": 5, "clCreateEventFromEGLSyncKHR": 3, "clCreatePipe": 5},
    **{"clCreateProgramWithIL": 3, "clCloneKernel": 1, "clCreateBufferWithProperties": 5},
}


def library() -> Path:
    return shared_library("explorer-opencl", [NATIVE / "opencl.c"])


def environment(session: Session, folder: Path) -> dict[str, str]:
    """Loaders then list this platform alone."""
    vendors = folder / "opencl"
    vendors.mkdir()
    (vendors / "gpu-explorer.icd").write_text(f"{library()}\n")
    return {"OCL_ICD_VENDORS": f"{vendors}/"}


class Front:
    def __init__(self, session: Session, client: Client) -> None:
        self._session, self._client = session, client
        self._driver: Driver | None = None

    def call(self, name: str, words: tuple[int, ...], data: bytes) -> int:
        roots, words = words[0], words[1:]
        driver = self._driver = self._driver or Driver(self._session, self._client, roots)
        entry, status = ENTRIES.get(name), Status.SUCCESS
        status_word = (
            _MAKERS_LEFT_OUT.get(name) if not entry else len(entry.parameters) if entry.has_result else None
        )
        try:
            if not entry:
                raise Refusal(Status.INVALID_OPERATION, "it is not supported by this OpenCL 1.2 platform")
            # A copy that is in no queue, such as a new buffer's, is the host's own.
            with self._session.timeline.on(driver.host, driver.host, driver.may_overlap):
                made = entry.function(driver, *entry.arguments(driver, words))
            result = made.handle if isinstance(made, Object) else made or 0
        except Refusal as refusal:
            status, result = refusal.status, refusal.result
            if refusal.reason:
                self._explain(driver, f"{name} gives CL_{status.name}: {refusal.reason}", words[0])
        driver.run_callbacks()
        if status_word is None:
            return 0 if name == "clSVMAlloc" else status & 0xFFFF_FFFF
        driver.put(words[status_word], uint(status))
        return result

    def _explain(self, driver: Driver, message: str, first_word: int) -> None:
        """To the user, since few programs say more than the code, and to the context's callback."""
        self._session.warn(message if message.endswith((".", "?")) else f"{message}.")
        context = getattr(driver.objects.get(first_word), "context", None)
        if isinstance(context, Context) and context.notify:
            address = self._client.allocate(len(text(message)))
            self._client.write(address, text(message))
            self._client.invoke(context.notify, address, 0, 0, context.user_data)
            self._client.free(address)

    def close(self) -> None:
        for each in self._driver.objects.values() if self._driver else ():
            if isinstance(each, Buffer) and not each.parent:
                each.memory.free()
