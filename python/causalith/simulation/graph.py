"""A compiled model, and samples from it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalith import _core
from causalith._arguments import hint, resolve_seed, whole_number
from causalith._supervision import Progress, Supervision
from causalith.errors import GraphError
from causalith.files.atomic import StrPath
from causalith.graphs.dag import Dag
from causalith.simulation.description import Description


class Graph:
    """A fully specified model, calibrated and compiled once.

    Args:
        description: A `Description`, or an outline to make one from.
        threads: The most threads for solving the corrections; by default all cores.
    """

    def __init__(
        self, description: Description | Mapping[str, Any] | StrPath, *, threads: int | None = None
    ) -> None:
        if not isinstance(description, Description):
            description = Description(description)
        self._description = description
        self._sampler = _core.Sampler(description._core, Supervision(threads))
        self._nodes = description._core.nodes()
        self._visible = pd.Index([name for name, hidden, _ in self._nodes if not hidden])
        if self._visible.empty:
            raise GraphError("every node is tagged D, so a sample would have no columns")

    @property
    def description(self) -> Description:
        """What the model was built from."""
        return self._description

    @property
    def dag(self) -> Dag:
        """The causal graph."""
        return self._description.dag

    @property
    def corrections(self) -> pd.DataFrame:
        """The fitted constants by node.

        `offset` is that of the node's own correction. `mean` and `scale` are what a corrected edge
        out of the node takes off its value. Without a correction they are 0, 0 and 1.
        """
        rows = [(offset, *(moments or (0.0, 1.0))) for offset, moments in self._sampler.fitted()]
        return pd.DataFrame(rows, index=self._names(), columns=["offset", "mean", "scale"])

    def simulate(
        self,
        n: int,
        *,
        seed: int | None = None,
        start_row: int = 0,
        threads: int | None = None,
        progress: Progress = "auto",
    ) -> pd.DataFrame:
        """Draw `n` rows, with a column for each visible node in outline order.

        Args:
            n: The number of rows.
            seed: Decides every row. A shorter sample is the start of a longer one.
            start_row: The number of the first row, for further units under the same seed.
            threads: The most threads; by default all cores. It never changes the result.
            progress: Whether to show a bar; `"auto"` does in a terminal or notebook.
        """
        n, start_row = whole_number("n", n), whole_number("start_row", start_row)
        values = _allocate(len(self._visible), n)
        with Supervision(threads, progress) as supervision:
            self._sampler.simulate(values, resolve_seed(seed), start_row, supervision)
        return _frame(values, pd.RangeIndex(start_row, start_row + n), self._visible)

    def sample(
        self,
        size: int | None = None,
        *,
        seed: int | None = None,
        errors: pd.DataFrame | None = None,
        start_row: int = 0,
        threads: int | None = None,
        progress: Progress = "auto",
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows of `simulate`, and the uniform errors behind them, a column for every node.

        Given `errors`, which may come from another model, it computes the rows that follow from
        them instead. They are matched by column name, and their index is kept.
        """
        if errors is None:
            if size is None:
                raise GraphError("give a size, or errors to reuse")
            size, start_row = whole_number("size", size), whole_number("start_row", start_row)
            uniforms = _allocate(len(self._nodes), size)
            self._sampler.errors(uniforms, resolve_seed(seed), start_row, Supervision(threads))
            errors = _frame(uniforms, pd.RangeIndex(start_row, start_row + size), self._names())
            columns = list(uniforms)
        else:
            columns = self._error_columns(errors)
            if size not in (None, len(errors)) or start_row:
                raise GraphError(f"the errors fix the rows, all {len(errors):,}; give them alone")
        values = _allocate(len(self._visible), len(errors))
        with Supervision(threads, progress) as supervision:
            self._sampler.simulate_from(values, columns, supervision)
        return _frame(values, errors.index, self._visible), errors

    def _error_columns(self, errors: pd.DataFrame) -> list[NDArray[np.float64]]:
        if not isinstance(errors, pd.DataFrame) or not errors.columns.is_unique:
            raise GraphError("errors must be a frame with one column for each node")

        def column(name: str) -> NDArray[np.float64]:
            if name not in errors:
                raise GraphError(f"the errors have no column {name!r}{hint(name, errors.columns)}")
            if errors[name].dtype.kind not in "fiu":
                raise GraphError(f"the errors of {name!r} are not numbers")
            return np.ascontiguousarray(errors[name].to_numpy(float, na_value=np.nan))

        return [column(name) if random else np.empty(0) for name, _, random in self._nodes]

    def _names(self) -> pd.Index[str]:
        return pd.Index([name for name, _, _ in self._nodes])

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self._description,)

    def __repr__(self) -> str:
        return f"Graph({self._description!r})"

    def _repr_html_(self) -> str:
        return self._description._repr_html_()


def _allocate(columns: int, rows: int) -> NDArray[np.float64]:
    """NumPy asks the system for huge pages, which are several times quicker to fill."""
    try:
        return np.empty((columns, rows))
    except (MemoryError, ValueError):
        size = f"{rows:,} rows of {columns:,} columns need {8 * rows * columns / 1e9:,.0f} GB"
        raise GraphError(f"{size}; simulate them in parts, with start_row=") from None


def _frame(
    values: NDArray[np.float64], index: pd.Index[Any], columns: pd.Index[Any]
) -> pd.DataFrame:
    return pd.DataFrame(values.T, index=index, columns=columns.view(), copy=False)
