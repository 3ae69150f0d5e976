import pytest

from tests.gui.conftest import dialogs, open_window  # noqa: F401

LESSON = """
title = "Scaling"
description = "Twice or thrice."
source = "scale.cl"
gpu = "mi100"

[lesson]
order = 2
text = "**How much?** Look at `out`."
tabs = ["ISA", "Nowhere"]
place = "cu1"
image = "out"
plot = { n = [256, "1 KiB"] }
measures = [{ value = "sum(out)", label = "Total" }, "SQ_WAVES", "ALUPacking"]

[parameters]
n = 512
factor = 2

[buffers]
out = { type = "int", count = "n" }

[[dispatch]]
global_size = ["n"]
local_size = [64]
args = ["out", "factor"]

[expect]
out = { expression = "factor" }

[[variant]]
name = "Twice"

[[variant]]
name = "Three times"
description = "On an older chip."
gpus = ["hd5870"]
parameters = { factor = 3 }
"""


@pytest.fixture
def lesson_file(tmp_path):
    """A lecturer's lesson, in a folder of its own."""
    folder = tmp_path / "course"
    folder.mkdir()
    (folder / "unit.h").write_text("#define UNIT 1\n")
    (folder / "scale.cl").write_text(
        '#include "unit.h"\n'
        "__kernel void scale(__global int *out, int factor) { out[get_global_id(0)] = UNIT * factor; }\n"
    )
    (folder / "scaling.toml").write_text(LESSON)
    return folder / "scaling.toml"
