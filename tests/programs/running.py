"""Runs the programs in `clients` under `gpu-explorer exec`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from explorer.programs.serving import unavailable

CLIENTS = Path(__file__).parent / "clients"
needs_exec = pytest.mark.skipif(bool(unavailable()), reason="programs run only on Linux")


def exec_python(gpu, *words, flags=()):
    command = [sys.executable, "-m", "explorer", "exec", "--gpu", gpu, *flags, "--", sys.executable, *words]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, check=False)


def checks_in(program):
    return re.findall(r"(?m)^def (check_\w+)", program.read_text())


def assert_passed(finished, names):
    """See clients/checks.py."""
    assert finished.returncode == 0, finished.stderr
    outcomes = json.loads(finished.stdout.splitlines()[-1])
    assert list(outcomes) == list(names)
    failures = [f"{name}: {outcome}" for name, outcome in outcomes.items() if outcome != "passed"]
    assert not failures, "\n".join(failures)
