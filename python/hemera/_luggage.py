"""Carries the files that an object was made from inside its pickle, so that a worker need not see them."""

import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

#: Data of up to this many bytes are copied when an object is made. Larger data are only referred to.
MOST_COPIED_BYTES = 16 << 20

Engine = TypeVar("Engine")


class Luggage:
    """Files under relative names. Each is given by its content, or by an absolute path if it is too large to carry."""

    def __init__(self, files: dict[str, bytes | str] | None = None) -> None:
        self._files = files or {}
        self._room = MOST_COPIED_BYTES
        self._pipe: str | None = None

    def add(self, name: str, content: bytes) -> str:
        self._files[name] = content
        return name

    def add_file(self, name: str, path: str | Path, *, may_stay: bool = False) -> str:
        """Adds a copy of the file. With ``may_stay``, one for which there is no room is left where it is."""
        if not os.path.exists(path):
            # The engine has done without it, as with a card's file that every sample overrides.
            return name
        if not os.path.isfile(path):
            self._pipe = str(path)
        elif may_stay and os.path.getsize(path) > self._room:
            self._files[name] = os.path.abspath(path)
        else:
            self.add(name, Path(path).read_bytes())
            self._room -= len(self._files[name]) if may_stay else 0
        return name

    def files(self) -> dict[str, bytes | str]:
        """Returns what a pickle holds, from which the constructor makes the luggage again."""
        if self._pipe is not None:
            raise ValueError(f"{self._pipe} is a pipe, which a pickle cannot take along. Give a file")
        return self._files

    def unpack(self, folder: Path) -> None:
        for name, content in self._files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            elif os.path.isfile(content):
                path.symlink_to(content)
            else:
                raise ValueError(
                    f"{content} was too large to go into the pickle, and is not on this machine. Put it on a shared "
                    "file system, or give the data as arrays"
                )


class Rebuilt(Generic[Engine]):
    """Makes an engine's object from luggage when it is first needed.

    So a scheduler that only passes a pickle on compiles nothing.
    """

    def __init__(self, luggage: Luggage, build: Callable[[Path], Engine]) -> None:
        self._luggage, self._build = luggage, build
        self._lock = threading.Lock()
        # The engine reads a model's files again whenever a parameter changes, so the folder is kept with it.
        self._made: tuple[Engine, tempfile.TemporaryDirectory[str]] | None = None

    def __call__(self) -> Engine:
        with self._lock:
            if self._made is None:
                folder = tempfile.TemporaryDirectory(prefix="hemera-")
                try:
                    self._luggage.unpack(Path(folder.name))
                    self._made = self._build(Path(folder.name)), folder
                except BaseException:
                    folder.cleanup()
                    raise
            return self._made[0]


def check_version(state: dict[str, object], known: int) -> None:
    if not isinstance(state["version"], int) or state["version"] > known:
        raise ValueError("this pickle needs a newer Hemera. Update it")
