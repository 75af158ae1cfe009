"""BiDAG, an R package of order and partition samplers."""

import numpy as np
import pandas as pd

from .process import as_numbers, read_edges, run_script, scratch

SCRIPT = """
suppressMessages(library(BiDAG))
args <- commandArgs(trailingOnly = TRUE)
discrete <- args[1] == "True"
effort <- as.numeric(args[2])
set.seed(as.integer(args[3]))
data <- read.table("data.txt")
n <- ncol(data)

start <- proc.time()
score <- scoreparameters(
  if (discrete) "bdecat" else "bge", data,
  bgepar = list(am = 1, aw = n + 2, edgepf = 1), bdecatpar = list(chi = 1, edgepf = 1)
)
# There is no option for the fair prior, but this vector is added by number of parents.
score$scoreconstvec <- score$scoreconstvec - lchoose(n - 1, 0:(n - 1))
search <- iterativeMCMC(score, scoreout = TRUE, verbose = FALSE, compress = FALSE, hardlimit = 14)

# A unit of effort is BiDAG's default length for order sampling. That sampler stops at 1000
# kept graphs whatever length is asked for, so a longer run has to thin more.
thinning <- effort * max(30, floor(6 * n^2 * log(n) / 1000))
steps <- 1000 * thinning
chain <- if (args[4] == "order") {
  orderMCMC(score, MAP = FALSE, chainout = TRUE, compress = FALSE, iterations = steps,
            stepsave = thinning, scoretable = getSpace(search), startorder = search$maxorder)
} else {
  partitionMCMC(score, compress = FALSE, iterations = steps, stepsave = thinning,
                scoretable = getSpace(search), startDAG = as.matrix(search$DAG))
}
edges <- edgep(chain)
spent <- proc.time() - start

cat(spent[["user.self"]] + spent[["sys.self"]], file = "seconds")
write.table(edges, "edges.txt", row.names = FALSE, col.names = FALSE)
"""


def learn(
    program: str,
    frame: pd.DataFrame,
    discrete: bool,
    effort: int,
    seed: int,
    *,
    partition: bool = False,
) -> tuple[pd.DataFrame, float]:
    """Edge probabilities (row to column) and the CPU seconds of search, scoring and sampling.

    `iterativeMCMC` finds the search space, at a cost that does not depend on `effort`. Then
    `orderMCMC`, or `partitionMCMC` if asked, samples from the best graph found.

    The prior and both scores match the target. Mismatches: a node has at most one parent
    outside the search space, and order sampling weights a DAG by its number of topological
    orders. Partition sampling has no such bias but mixes more slowly.
    """
    sampler = "partition" if partition else "order"
    with scratch() as folder:
        np.savetxt(folder / "data.txt", as_numbers(frame, discrete), fmt="%.17g")
        seconds = run_script(folder, program, SCRIPT, discrete, effort, seed, sampler)
        return read_edges(folder / "edges.txt", frame), seconds
