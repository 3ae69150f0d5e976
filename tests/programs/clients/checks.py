"""For a program that checks itself: runs its `check_` functions, and prints how each ended, as JSON."""

import json
import sys
import traceback


def run_checks(names):
    """The command line may name some of them."""
    outcomes = {}
    for name in sys.argv[1:] or [name for name in names if name.startswith("check_")]:
        try:
            outcomes[name] = names[name]() or "passed"
        except Exception:
            outcomes[name] = traceback.format_exc()
    print(json.dumps(outcomes), flush=True)
