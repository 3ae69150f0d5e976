"""Someone with the installed program and nothing else."""

import os
import subprocess
from pathlib import Path

PATIENCE_SECONDS = 300


def require(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED, it is not true that {claim}")


class User:
    def __init__(self, program: Path, home: Path, folder: Path) -> None:
        self.program, self.home, self.folder = program, home, folder
        home.mkdir(exist_ok=True)
        folder.mkdir()
        self.environment = {"PATH": "", "HOME": str(home)}
        if os.name == "nt":  # which finds the user's folders whatever HOME says
            self.environment |= {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP", "USERPROFILE")}
            self.environment |= {f"GPU_EXPLORER_{name}": str(home / name) for name in ("CACHE", "STATE")}

    def start(self, *words: str | Path, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.program, *words],
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def run(self, *words: str | Path) -> str:
        """Returns what it printed."""
        with self.start(*words) as process:
            try:
                output, errors = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.kill()
        require(process.returncode == 0, f"`{' '.join(map(str, words))}` succeeds:\n{output}{errors}")
        return output
