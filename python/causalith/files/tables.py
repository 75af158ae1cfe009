"""Tables in delimited text files."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pandas as pd

from causalith._arguments import listing
from causalith.errors import DataError
from causalith.files.atomic import StrPath
from causalith.files.numbers import with_written_numbers
from causalith.files.text import read_text

# Commas come last: beside any other separator, they are likelier decimal marks.
_SEPARATORS = "\t;|,"
_ROWS_TO_INSPECT = 200
# Not pandas' list, in which a level called "None" is a missing value.
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"]
# Before 3.1, pandas rounds the last digit wrongly unless asked not to.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}


def read_table(path: StrPath, na_values: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Read a table of delimited text, which may be gzipped.

    Tabs, semicolons, bars or commas may separate the cells, and numbers may have decimal commas.
    Titles above the header, empty rows, empty unnamed columns and an unnamed first column of row
    labels are left out.

    Args:
        path: The file.
        na_values: Further spellings of a missing value.
    """
    text = read_text(path, DataError)
    separator, lines_above, header = _layout(text, path)
    missing = _MISSING + ([na_values] if isinstance(na_values, str) else list(na_values or ()))

    def parse(**options: Any) -> pd.DataFrame:
        frame = _cells(text, lines_above, path, sep=separator, na_values=missing, **options)
        return _named(frame.dropna(how="all").reset_index(drop=True), header, path)

    frame = parse()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        if pd.api.types.infer_dtype(frame[name]) == "string":
            stripped = frame[name].str.strip()
            frame[name] = stripped.mask(stripped.isin(missing))
    return with_written_numbers(frame.infer_objects(), lambda: parse(dtype=str), separator, path)


def _cells(text: str, lines_above: int, path: StrPath, **options: Any) -> pd.DataFrame:
    body = io.StringIO(text, newline=None)
    for _ in range(lines_above):
        body.readline()
    options |= {"keep_default_na": False, "skipinitialspace": True, **_EXACT_FLOATS}
    try:
        return pd.DataFrame(pd.read_csv(body, header=None, low_memory=False, **options))
    except pd.errors.EmptyDataError:
        raise DataError(f"{path} has a header and no rows") from None
    except pd.errors.ParserError as error:
        shifted = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + lines_above), str(error))
        raise DataError(f"{path}: {shifted.rpartition('error: ')[2].strip()}") from None


def _layout(text: str, path: StrPath) -> tuple[str, int, list[str]]:
    """The separator, the number of lines down to the end of the header, and the header."""
    best: tuple[float, str, int, list[tuple[int, list[str]]]] | None = None
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text[: 1 << 24], newline=None), delimiter=separator)
        try:
            filled = ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
            rows = list(islice(filled, _ROWS_TO_INSPECT))
        except csv.Error:
            continue
        for width, count in Counter(len(row) for _, row in rows[::-1]).most_common(1):
            share = count / len(rows) if width > 1 else 0.25
            if best is None or share > best[0] + 0.2:
                best = share, separator, width, rows
    if best is None:
        raise DataError(f"{path} holds no table")
    _, separator, width, rows = best
    cells = [sum(bool(cell.strip()) for cell in row) for _, row in rows]
    # A title fills far fewer cells than the table does. A header may lack only its first.
    enough = max(min(max(cells), 2), min(max(cells), width) - 1)
    line, header = next(row for row, count in zip(rows, cells, strict=True) if count >= enough)
    return separator, line, [name.strip() for name in header]


def _named(frame: pd.DataFrame, header: list[str], path: StrPath) -> pd.DataFrame:
    """The frame under its header, without the columns that are not data."""
    width = frame.shape[1]
    if len(header) == width - 1 and frame[width - 1].notna().any():
        header = ["", *header]
    header = (header + [""] * width)[: max(width, len(header))]
    frame = frame.reindex(columns=range(len(header)))
    names = [name for name in header if name]
    if all(re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", name) for name in names) and not (
        all(name.isdigit() for name in names) and len(set(names)) == len(names)
    ):
        raise DataError(f"{path} has no header: its first row is {listing(names)}")
    if repeated := [repr(name) for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"{path}: more than one column is called {listing(repeated)}")
    for position, name in enumerate(header):
        column = frame[position]
        if not name and column.notna().any() and not (position == 0 and _labels_rows(column)):
            raise DataError(f"{path}: column {position + 1} has values and no name in the header")
    return frame.loc[:, [bool(name) for name in header]].set_axis(names, axis=1)


def _labels_rows(column: pd.Series[Any]) -> bool:
    return column.is_unique and not (column.dtype.kind == "f" and (column % 1 != 0).any())


def spreadsheet_safe(label: object) -> str:
    """The label as text that a spreadsheet will not run as a formula."""
    text = str(label)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
