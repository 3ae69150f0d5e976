"""Limits on what a user may ask for, well above real use. docs/limits.md states them."""

MAX_BUFFER_BYTES = 2 << 30  # of one buffer, and of all together
MAX_CSV_BYTES = 256 << 20
MAX_PNG_BYTES, MAX_PNG_PIXELS = 256 << 20, 1 << 26
MAX_OBJ_BYTES = 64 << 20
MAX_OBJ_VERTICES = 3 << 19  # and as many normals and texture coordinates
MAX_CONCAVE_CORNERS = 4096  # of one face; the time to cut it up grows as their square
MAX_TRIANGLES, MAX_INSTANCES = 1 << 19, 1 << 16  # of a scene; a mesh that is placed twice counts once
MAX_ELEMENTS = 1 << 28  # of an array that an expression makes whole, or spreads two others to
MAX_PRODUCT_TERMS = 1 << 37  # of a matrix product, which cannot be interrupted
MAX_GLOBAL_SIZE = (1 << 32) - 1  # in each dimension: the hardware's ids are 32 bits wide
MAX_GROUPS = (1 << 31) - 1
MAX_EXPRESSION_LENGTH = 2000
MAX_EXPRESSION_DEPTH = 60
MAX_INTEGER_BITS = 128
MAX_STEPS = 200  # of a lecture or a lesson
MAX_TITLE_LENGTH, MAX_CAPTION_LENGTH = 200, 1000  # of a step; more would leave its panes no room
MAX_QUEUES = 8  # of one GPU
MAX_HIVE = 4
MAX_TARGET_SIDE = 16384
MAX_OVERLAPPING_COMMANDS = 1000  # of a program, that are timed together
MAX_OVERLAPPING_WRITTEN_BYTES = 512 << 20  # by the copies among them
MAX_CAPTURE_MIB = 256  # by default; of a program's captured data
MAX_CAPTURED_LAUNCHES = 200
MAX_KEPT_OUTPUT_BYTES = 64 << 20  # of a device's buffers, copied for a result when they next change
