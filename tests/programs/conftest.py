import subprocess
import sys

import pytest

from explorer.programs.serving import unavailable

collect_ignore_glob = ["test_*.py"] if unavailable() else []


@pytest.fixture(scope="session")
def start():
    """Starts `gpu-explorer exec` with these words, as a process of its own."""

    def start(*words, **settings):
        command = [sys.executable, "-m", "explorer", "exec", *map(str, words)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes, **settings)

    return start


@pytest.fixture(scope="session")
def execute(start):
    def execute(*words, given="", **settings):
        with start(*words, **settings) as process:
            output, errors = process.communicate(given)
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    return execute
