"""What a job gives."""

from collections.abc import Sequence
from typing import Any

from hemera._tables import Library, read


class Result(dict[str, Any]):
    """A command's JSON, whose fields are also attributes. As a path, it is the file that the job wrote.

    If no output was named, that file lasts as long as the result.
    """

    notes: list[str]
    _folder: object = None

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no field {name!r}, only {', '.join(self)}")
        return self[name]

    def __missing__(self, name: str) -> Any:
        """A column of its file, such as a hypothesis's weights."""
        if "output" not in self:
            raise KeyError(name)
        try:
            (column,) = self.arrays([name]).values()
        except ValueError as error:
            raise KeyError(str(error)) from None
        return column

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"Result({', '.join(f'{name}={value!r}' for name, value in self.items() if name != 'report')})"

    def __fspath__(self) -> str:
        if "output" not in self:
            raise ValueError(
                "this result has no file of its own" + ("; each of its runs has" if "runs" in self else "")
            )
        return str(self["output"])

    def __getstate__(self) -> dict[str, Any]:
        return {"notes": self.notes}

    def arrays(self, fields: Sequence[str] | None = None, *, library: Library = "np") -> Any:
        """The events or weights that the job wrote; see `read`."""
        return read(self, fields, library=library)
