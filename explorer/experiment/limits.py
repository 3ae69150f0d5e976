"""Limits on an experiment, well above real use. docs/experiments.md states them."""

MAX_BUFFER_BYTES = 2 << 30  # of one buffer, and of all together
MAX_ELEMENTS = 1 << 28  # of an array that an expression works on
MAX_GLOBAL_SIZE = (1 << 32) - 1  # in each dimension: the hardware's ids are 32 bits wide
MAX_GROUPS = (1 << 31) - 1
MAX_EXPRESSION_LENGTH = 2000
MAX_EXPRESSION_DEPTH = 60
MAX_INTEGER_BITS = 128
MAX_QUEUES = 8
