"""The frozen app's entry point. It is also the child process that compiles the engine."""

import sys

from explorer.cli import main

if __name__ == "__main__":
    # Spelled out, because importing `explorer.engine.native.child` would slow every command's start.
    if sys.argv[1:2] == ["--compile-engine"]:
        from explorer.engine.native.compile import compile_part

        compile_part(sys.argv[2])
    else:
        sys.exit(main())
