"""Data to learn from: the shared problems, and fresh ones that nothing was tuned to."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

import causalith as cl

from . import models


def shared(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv.gz")


def exact(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.exact.csv", index_col=0)


def gaussian(
    nodes: int, rows: int, seed: int, mean_degree: float = 4
) -> tuple[pd.DataFrame, cl.Dag]:
    model = models.linear(nodes, seed, mean_degree)
    return cl.Graph(model.outline()).simulate(rows, seed=seed), model.dag


def discrete(
    nodes: int, rows: int, seed: int, mean_degree: float = 3
) -> tuple[pd.DataFrame, cl.Dag]:
    """Two to four levels, and table rows from a flat Dirichlet distribution."""
    dag, rng = cl.Dag.random(nodes, mean_degree, 4, seed=seed), np.random.default_rng(seed)
    levels = dict(zip(dag.nodes, rng.integers(2, 5, nodes), strict=True))
    columns: dict[str, np.ndarray] = {}
    for node in dag.topological_order():
        row, table_rows = np.zeros(rows, int), 1
        for parent in dag.parents(node):
            row, table_rows = row * levels[parent] + columns[parent], table_rows * levels[parent]
        bounds = rng.dirichlet(np.ones(levels[node]), table_rows).cumsum(axis=1)[:, :-1]
        columns[node] = (rng.random((rows, 1)) > bounds[row]).sum(axis=1)
    return pd.DataFrame(columns)[dag.nodes], dag


def small(seed: int) -> pd.DataFrame:
    """12 to 18 nodes of mean degree 2 to 5, 100 to 100,000 rows, Gaussian or discrete by turns."""
    rng = np.random.default_rng(seed)
    nodes, rows = int(rng.integers(12, 19)), round(10 ** rng.uniform(2, 5))
    return (discrete if seed % 2 else gaussian)(nodes, rows, seed, rng.uniform(2, 5))[0]
