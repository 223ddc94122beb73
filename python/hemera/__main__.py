"""The command `hemera` of a wheel: it hands over to the program in the package."""

import os
import signal
import sys
from pathlib import Path

from hemera import _engine


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(_engine.installation) / "bin/hemera"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
