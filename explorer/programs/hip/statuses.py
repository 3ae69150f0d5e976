"""The runtime's error codes, as resources/include/hip/detail/host_api.h numbers them."""

from enum import IntEnum


class Status(IntEnum):
    SUCCESS = 0
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    INVALID_CONFIGURATION = 9
    INVALID_PITCH = 12
    INVALID_SYMBOL = 13
    INVALID_CHANNELS = 20
    INVALID_DIRECTION = 21
    INVALID_FILTER = 26
    INVALID_READ_MODE = 27
    INVALID_FUNCTION = 98
    INVALID_DEVICE = 101
    INVALID_HANDLE = 400
    ILLEGAL_ADDRESS = 700
    OUT_OF_RESOURCES = 701
    TIMEOUT = 702
    PEER_ALREADY_ENABLED = 704
    PEER_NOT_ENABLED = 705
    ASSERT = 710
    ALREADY_REGISTERED = 712
    NOT_REGISTERED = 713
    NOT_SUPPORTED = 801


class Refusal(Exception):
    """A call fails with this code. Programs seldom look at it, so the reason goes to standard error."""

    def __init__(self, reason: str, status: Status = Status.INVALID_VALUE) -> None:
        super().__init__(reason)
        self.status = status
