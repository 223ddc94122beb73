"""The result of a job, which gives access to both its summary and the file that it wrote."""

from collections.abc import Sequence
from typing import Any

from hemera._figure import figure_of
from hemera._hist_objects import hist_of
from hemera._tables import Library, read


class Result(dict[str, Any]):
    """The result of :func:`generate`, :func:`smear`, :func:`weigh` or :func:`fit`.

    It is a dictionary with the fields that the command prints with ``--json``. Each field is also an attribute, so
    ``result.sigma_pb`` is ``result["sigma_pb"]``.

    A result also stands for the file that the job wrote. It can be passed wherever a path is expected, and a key that
    is not one of its fields reads the column of that name from the file. If the job was given no ``output``, the file
    is temporary, and is removed together with the result.

    Attributes:
        notes: The notes and warnings that the engine gave during the job.
    """

    notes: list[str]
    _folder: object = None

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no field {name!r}, only {', '.join(self)}")
        return self[name]

    def __missing__(self, name: str) -> Any:
        """Reads a column of the job's file, such as the weights under one hypothesis."""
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
        """Leaves the temporary folder out of a pickle or a copy, so that only the original result removes it."""
        return {"notes": self.notes}

    def arrays(self, fields: Sequence[str] | None = None, *, library: Library = "np") -> Any:
        """Reads the events or weights that the job wrote.

        Args:
            fields: The names of the fields to read. By default all are read.
            library: "np" for a dictionary of NumPy arrays, or "ak" for an Awkward array.

        Returns:
            The arrays, as :func:`read` returns them.

        Raises:
            ValueError: The job wrote no file, or the file lacks one of the fields.
        """
        return read(self, fields, library=library)

    def hist(self, name: str, weight: str | None = None) -> Any:
        """Gives one of the card's histograms as an object of the package hist.

        Args:
            name: The histogram's name in the card.
            weight: The name of a further weight, such as "MUR2_MUF2". By default it is the points' own.

        Returns:
            A ``hist.Hist`` with the axes "x" and perhaps "y". A bin holds its cross section or width, and the variance
            of that. The underflow and the overflow are filled too.

        Raises:
            ValueError: The result has no such histogram or weight.
            ImportError: The package hist is not installed.
        """
        return hist_of(self.get("histograms", {}), name, weight)

    def plot(self, figure: Any = None) -> Any:
        """Draws the job's plots with Matplotlib. A fit has the data, the model and its parts, the pulls, and any
        profiles and contours. A run with histograms has those.

        Args:
            figure: A Matplotlib figure or subfigure to draw in, such as ``plt.figure()`` for a window. By default it is
                a new one, which a notebook shows when it is the value of a cell.

        Returns:
            The figure. Its ``axes`` are the plots in order, and each plot of data is followed by its strip of pulls.

        Raises:
            ValueError: The result has no plots.
            ImportError: The package matplotlib is not installed.
        """
        if not (panels := self.get("report", {}).get("panels")):
            raise ValueError("this result has no plots. A fit has them if it has data of an observable, or a profile")
        return figure_of(panels, figure)


class FitError(RuntimeError):
    """The error of a fit that has not converged, or of toys of which none has.

    Attributes:
        result (Result): What the fit had reached. It has the last values of the ``parameters`` and the ``notes``, and
            ``plot()`` draws the model at those values.
    """

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result), self.__dict__
