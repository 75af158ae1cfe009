"""`Graph.simulate` beside NumPy and PARCS."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import causalith as cl

from . import models
from .measure import report, side_by_side, with_peak_memory
from .peers import parcs

CASES = [
    (models.linear, 100, 100_000),
    (models.mixed, 50, 100_000),
    (models.linear, 10, 1000),
    (models.linear, 1000, 10_000),
    (models.mixed, 12, 3_000_000),
]


def simulation(options: Namespace) -> None:
    rows = []
    for make, nodes, size in CASES:
        model = make(nodes, options.seed)
        simulate = partial(cl.Graph(model.outline()).simulate, size, seed=1, progress=False)
        calls = [partial(model.numpy_loop, size, 1), partial(simulate, threads=1), simulate]
        numpy, one, every = side_by_side(calls)
        row = {
            "model": f"{make.__name__} {nodes} x {size:,}",
            "NumPy ns/value": numpy / nodes / size * 1e9,
            "1 thread ns": one / nodes / size * 1e9,
            "all cores ns": every / nodes / size * 1e9,
            "ratio, 1 thread": numpy / one,
            "ratio, all cores": numpy / every,
        }
        if size > 1000:
            frame_bytes, peak = with_peak_memory(_frame_bytes, model.outline(), size)
            row["peak / frame"] = peak / frame_bytes
        if options.parcs and size == 100_000:
            row["ratio to PARCS"] = (
                parcs.simulate_seconds(options.parcs, model.outline(), size) / every
            )
        rows.append(row)
    report("Simulation (targets: ratios of 1.5 and 3, peak within 1.1)", rows)


def _frame_bytes(outline: dict[str, str], size: int) -> Callable[[], int]:
    graph = cl.Graph(outline)
    graph.simulate(1)
    return lambda: graph.simulate(size, progress=False).to_numpy().nbytes
