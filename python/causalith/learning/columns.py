"""What kind of variable each column is, and its values as the core takes them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalith._arguments import listing
from causalith.errors import DataError

TYPES = ["continuous", "ordinal", "categorical", "ignore"]
# Whole numbers with more values than this are taken as continuous.
_MOST_WHOLE_LEVELS = 10
# Unless they have at most this many, and the rest of the table is discrete.
_MOST_WHOLE_LEVELS_AMONG_DISCRETE = 20
_MOST_LEVELS = 2**16


@dataclass(frozen=True)
class Column:
    """A column without missing values."""

    label: Hashable
    #: One of `TYPES`, or `"constant"`.
    kind: str
    #: Whether the user chose the kind.
    stated: bool
    values: NDArray[Any] | pd.Categorical

    @classmethod
    def of(cls, label: Hashable, series: pd.Series[Any], stated: str | None) -> Column:
        values = _values(label, series, keep_text=stated == "categorical")
        codes = values.codes if isinstance(values, pd.Categorical) else values
        if codes.dtype.kind == "f" and (infinite := np.count_nonzero(np.isinf(codes))):
            raise DataError(f"column {label!r} is infinite in {infinite:,} of its rows")
        if (codes[:64] == codes[0]).all() and (codes == codes[0]).all():
            return cls(label, "constant", False, values)
        return cls(label, stated or _inferred_kind(label, values), stated is not None, values)

    def can_be(self, kind: str) -> bool:
        """Whether a score for that kind of column may take this one."""
        if kind == self.kind:
            return True
        if isinstance(self.values, pd.Categorical):
            return self.kind == "ordinal" and (kind == "categorical" or bool(self.values.ordered))
        return self.kind == "ordinal" or (not self.stated and _is_whole(self.values))

    def may_number_levels(self) -> bool:
        """Whether it would be discrete, had it a few values fewer."""
        few = self.can_be("categorical") and len(pd.unique(self.values))
        return 0 < few <= _MOST_WHOLE_LEVELS_AMONG_DISCRETE

    def numbers(self) -> NDArray[np.float64]:
        if not isinstance(self.values, pd.Categorical):
            return np.ascontiguousarray(self.values, dtype=np.float64)
        levels = self.values.categories
        if levels.dtype.kind in "biuf":
            return np.asarray(self.values, dtype=np.float64)
        if self.values.ordered:
            return self.values.codes.astype(np.float64)
        raise DataError(f"column {self.label!r} holds text such as {levels[0]!r}, not numbers")

    def codes(self) -> tuple[NDArray[np.uint16], int]:
        """The number of each row's level, and how many levels there are, seen or not."""
        if isinstance(self.values, pd.Categorical):
            codes, levels = self.values.codes, len(self.values.categories)
        else:
            codes, seen = pd.factorize(self.values)
            levels = len(seen)
        if levels > _MOST_LEVELS:
            raise DataError(
                f"column {self.label!r} has {levels:,} levels, and the most is {_MOST_LEVELS:,}"
            )
        return codes.astype(np.uint16), levels


def _values(
    label: Hashable, series: pd.Series[Any], keep_text: bool
) -> NDArray[Any] | pd.Categorical:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return pd.Categorical(series)
    if series.dtype.kind in "biuf":
        values = series.to_numpy(getattr(series.dtype, "numpy_dtype", None))
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    content = pd.api.types.infer_dtype(series)
    if not keep_text and content.startswith(("date", "time", "period", "complex")):
        raise DataError(f"column {label!r} holds {content} values; convert it or {_IGNORE}")
    try:
        codes, levels = pd.factorize(series)
    except TypeError:
        raise DataError(f"column {label!r} holds containers, not values; {_IGNORE}") from None
    if not keep_text:
        numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").to_numpy(float)
        is_text = np.isnan(numbers)[codes]
        if not is_text.any():
            return numbers[codes]
        if is_text.mean() < 0.5:
            cells = [f"{cell!r} in row {row}" for row, cell in series[is_text].head(5).items()]
            raise DataError(
                f"column {label!r} is mostly numbers, but has text in {is_text.sum():,} of its "
                f"rows: {listing(cells)}; mend those, or give it the type 'categorical'"
            )
    return pd.Categorical.from_codes(codes, pd.Index(levels))


_IGNORE = "give it the type 'ignore'"


def _inferred_kind(label: Hashable, values: NDArray[Any] | pd.Categorical) -> str:
    rows = len(values)
    if isinstance(values, pd.Categorical):
        distinct = np.count_nonzero(np.bincount(values.codes))
        if distinct > max(rows / 2, _MOST_WHOLE_LEVELS):
            raise DataError(
                f"column {label!r} has {distinct:,} different values in {rows:,} rows, like an "
                f"identifier or a date; {_IGNORE}, or 'categorical' to keep it"
            )
        return "categorical"
    if not _is_whole(values):
        return "continuous"
    if len(pd.unique(values)) <= _MOST_WHOLE_LEVELS:
        return "categorical"
    if (np.diff(values) == 1).all():
        raise DataError(f"column {label!r} numbers the rows; {_IGNORE}, or 'continuous' to keep it")
    return "continuous"


def _is_whole(values: NDArray[Any]) -> bool:
    # The first rows settle it for nearly every continuous column.
    parts = (values[:64], values)
    return values.dtype.kind != "f" or all((part == np.floor(part)).all() for part in parts)
