"""A causal model written as an outline."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from causalith import _core
from causalith._labels import Labels
from causalith.errors import DescriptionError
from causalith.files.atomic import StrPath
from causalith.files.outlines import read_outline
from causalith.graphs.dag import Dag


class Description:
    """A causal model, with one line of text for each node and edge.

    Args:
        outline: A mapping from names to definitions, or the path of a YAML file that holds one.
        infer_edges: Whether a name in an equation makes an edge without a line of its own.
    """

    def __init__(self, outline: Mapping[str, Any] | StrPath, infer_edges: bool = True) -> None:
        if isinstance(outline, Mapping):
            source = ""
            lines = [_line(number, *entry) for number, entry in enumerate(outline.items(), 1)]
        elif isinstance(outline, str | os.PathLike):
            source, lines = f"{outline}: ", read_outline(outline)
        else:
            kind = type(outline).__name__
            raise DescriptionError(f"an outline is a mapping or a path, not a {kind}")
        self.infer_edges = bool(infer_edges)
        try:
            self._core = _core.Description(lines, self.infer_edges)
        except DescriptionError as error:
            raise DescriptionError(f"{source}{error}") from None
        self._outline = {key: text for _, key, text in lines}

    @property
    def outline(self) -> dict[str, str]:
        """A copy of the lines."""
        return dict(self._outline)

    @property
    def is_partial(self) -> bool:
        """Whether a coefficient is still `?`. Such a model cannot be sampled."""
        return self._core.is_partial()

    @property
    def dag(self) -> Dag:
        """The graph, with its nodes in outline order. Those tagged `D` are latent."""
        nodes = self._core.nodes()
        latent = [number for number, (_, hidden, _) in enumerate(nodes) if hidden]
        return Dag._of(self._core.dag(), Labels(name for name, _, _ in nodes), latent)

    def __reduce__(self) -> tuple[Any, ...]:
        return Description, (self._outline, self.infer_edges)

    def __repr__(self) -> str:
        shown = 30
        lines = [f"    {key!r}: {text!r},\n" for key, text in list(self._outline.items())[:shown]]
        if len(self._outline) > shown:
            lines.append(f"    ... and {len(self._outline) - shown:,} more\n")
        return "Description({\n" + "".join(lines) + "})"

    def _repr_html_(self) -> str:
        return pd.Series(self._outline, name="definition").to_frame().to_html(max_rows=60)


def _line(number: int, key: object, text: object) -> tuple[int, str, str]:
    if not isinstance(key, str):
        raise DescriptionError(f"line {number}: a name must be text, not {key!r}")
    if not isinstance(text, str | Real) or isinstance(text, bool):
        raise DescriptionError(f"line {number} ({key}): a definition must be text, not {text!r}")
    return number, key, str(text)
