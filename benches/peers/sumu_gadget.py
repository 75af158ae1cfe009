"""Gadget from sumu 0.1.2, a tempered partition sampler."""

import numpy as np
import pandas as pd

from .process import as_numbers, read_edges, run_script, scratch

SCRIPT = """
import pathlib, sys, time
import numpy as np
import sumu

rounds, seed = map(int, sys.argv[1:])
np.random.seed(seed)
values = np.load("data.npy")
discrete = values.dtype.kind == "i"
n = values.shape[1]

start = time.process_time()
dags, _ = sumu.Gadget(
    data=sumu.Data(values.astype(np.int32) if discrete else values, discrete=discrete),
    scoref="bdeu" if discrete else "bge", ess=1, max_id=-1,
    K=min(12, n - 1), d=2, cp_algo="greedy-lite", mc3_chains=16,
    burn_in=rounds, iterations=rounds, thinning=max(1, rounds // 1000),
    tolerance=2.0**-32,
).sample()
pathlib.Path("seconds").write_text(str(time.process_time() - start))

counts = np.zeros((n, n))
for dag in dags:
    for child, *parents in dag:  # A root is (child,), any other node (child, parents).
        if parents:
            counts[list(parents[0]), child] += 1
np.savetxt("edges.txt", counts / len(dags))
"""

# Steps of every chain that are kept, after as many discarded.
ROUNDS = 500


def learn(
    program: str, frame: pd.DataFrame, discrete: bool, effort: int, seed: int
) -> tuple[pd.DataFrame, float]:
    """Edge probabilities (row to column) and the CPU seconds of scoring and sampling.

    The prior and both scores match the target. Mismatches: a parent set lies within 12
    candidates or has at most 2 members (the 15 and 3 of sumu's example would spend short
    runs on set-up). This release also gets some sums over parent sets wrong, so longer runs
    need not approach the target.
    """
    with scratch() as folder:
        np.save(folder / "data.npy", np.ascontiguousarray(as_numbers(frame, discrete)))
        seconds = run_script(folder, program, SCRIPT, ROUNDS * effort, seed)
        return read_edges(folder / "edges.txt", frame), seconds
