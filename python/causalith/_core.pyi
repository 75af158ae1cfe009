from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from causalith._supervision import Supervision

__all__ = [
    "ERRORS_PER_TOLERANCE",
    "VERSION",
    "Dag",
    "Description",
    "Sampler",
    "Score",
    "Target",
    "acyclic_subset",
    "ancestor_shares",
    "check_exact_size",
    "compare",
    "did_you_mean",
    "simd_level",
]

_Edges = list[tuple[int, int]]
_Floats = NDArray[np.float64]
_Nodes = NDArray[np.uint32]

VERSION: str
ERRORS_PER_TOLERANCE: float

def did_you_mean(typed: str, valid: list[str]) -> str: ...
def simd_level() -> str: ...
def compare(
    estimate: tuple[_Edges, _Edges], truth: tuple[_Edges, _Edges]
) -> tuple[int, list[int], list[int]]: ...
def acyclic_subset(nodes: int, edges: list[tuple[int, int, bool]]) -> _Edges: ...
def ancestor_shares(nodes: int, draws: list[_Nodes], supervision: Supervision) -> _Floats: ...
def check_exact_size(nodes: int) -> None: ...

@final
class Dag:
    def __new__(cls, labels: Sequence[Any], edges: _Edges) -> Dag: ...
    @staticmethod
    def random(
        nodes: int,
        kind: str,
        layers: int,
        mean_degree: float | None,
        p: float | None,
        max_parents: int | None,
        seed: int,
    ) -> Dag: ...
    def edges(self) -> _Edges: ...
    def has_edge(self, parent: int, child: int) -> bool: ...
    def parents(self, node: int) -> list[int]: ...
    def children(self, node: int) -> list[int]: ...
    def ancestors(self, nodes: list[int]) -> list[int]: ...
    def descendants(self, nodes: list[int]) -> list[int]: ...
    def topological_order(self) -> list[int]: ...
    def cpdag(self) -> tuple[_Edges, _Edges]: ...

@final
class Description:
    def __new__(cls, lines: list[tuple[int, str, str]], infer_edges: bool) -> Description: ...
    def nodes(self) -> list[tuple[str, bool, bool]]: ...
    def is_partial(self) -> bool: ...
    def dag(self) -> Dag: ...

@final
class Sampler:
    def __new__(cls, description: Description, supervision: Supervision) -> Sampler: ...
    def fitted(self) -> list[tuple[float, tuple[float, float] | None]]: ...
    def simulate(
        self, out: _Floats, seed: int, first_row: int, supervision: Supervision
    ) -> None: ...
    def simulate_from(
        self, out: _Floats, errors: list[_Floats], supervision: Supervision
    ) -> None: ...
    def errors(self, out: _Floats, seed: int, first_row: int, supervision: Supervision) -> None: ...

@final
class Score:
    @property
    def collinear_pairs(self) -> _Edges: ...
    @staticmethod
    def continuous(
        kind: str,
        parameters: tuple[float | None, float | None],
        columns: list[_Floats],
        names: list[str],
        standardize: bool,
        supervision: Supervision,
    ) -> Score: ...
    @staticmethod
    def discrete(
        kind: str,
        parameters: tuple[float | None, float | None],
        columns: list[NDArray[np.uint16]],
        levels: list[int],
    ) -> Score: ...
    @staticmethod
    def flat(nodes: int) -> Score: ...
    def local(self, node: int, parents: list[int]) -> float: ...

@final
class Target:
    def __new__(
        cls,
        score: Score,
        edge_penalty: float | None,
        max_parents: int | None,
        max_cells: float | None,
        cache_bytes: int,
    ) -> Target: ...
    def max_parents(self) -> int: ...
    def sample(
        self, settings: Mapping[str, Any], supervision: Supervision
    ) -> tuple[dict[str, Any], bool]: ...
    def solve(self, draws: int, seed: int, supervision: Supervision) -> dict[str, Any]: ...
