"""Shows the engine's notes, warnings and progress to a Python user."""

import sys
import warnings
from collections.abc import Callable
from time import monotonic

from hemera import _engine

Progress = bool | Callable[[str, float], object] | None

BAR_WIDTH = 30


class Listener:
    """Receives the engine's notes and progress during one call.

    It keeps all notes in ``notes``, and issues those that are warnings. If a progress bar is shown, it prints the other
    notes above that. Use it in a ``with`` statement, which erases the bar at the end. Where no bar is shown by
    default, as in a batch job, a long call prints a plain line now and then.
    """

    def __init__(self, progress: Progress) -> None:
        self._log = _engine.ProgressLog() if progress is None and sys.stderr is not None else None
        self._start = monotonic()
        if progress is None:
            progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if not isinstance(progress, bool) and not callable(progress):
            raise TypeError(f"progress must be True, False or a function, not {type(progress).__name__}")
        self._progress = progress
        self._drawn = 0
        self.notes: list[str] = []

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # A daemon thread that prints while Python shuts down can abort it.
        if kind is not SystemExit:
            self._draw("")

    def note(self, message: bytes) -> None:
        note = message.decode(errors="replace")
        self.notes.append(note)
        self._draw("")
        if note.startswith("Warning: "):
            warnings.warn(note.removeprefix("Warning: "), RuntimeWarning, stacklevel=4)
        elif self._progress is True:
            print(note, file=sys.stderr)

    def progress(self, stage: str, fraction: float) -> None:
        if callable(self._progress):
            self._progress(stage, fraction)
        elif self._progress:
            self._draw(f"{stage:12} [{'#' * int(fraction * BAR_WIDTH):{BAR_WIDTH}}] {fraction:4.0%}")
        elif self._log and (line := self._log.line(stage, fraction, monotonic() - self._start)):
            print(line, file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        """Overwrites the progress bar with ``line``. An empty line erases the bar."""
        if line or self._drawn:
            print(f"\r{line:{self._drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._drawn = len(line)


class Deaf:
    """A listener for work that is done again, whose notes the user has had already."""

    def note(self, message: bytes) -> None:
        """Ignores the note."""

    def progress(self, stage: str, fraction: float) -> None:
        """Ignores the progress."""
