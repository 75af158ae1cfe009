"""Run a peer in a scratch directory, on one thread and under a time limit."""

import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

# Wall seconds allowed to one call. Read at each call, so a benchmark may assign to it.
TIME_LIMIT = 300.0

# Idle BLAS threads spin, which would be charged to the peer as CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class PeerError(RuntimeError):
    """The peer failed or ran out of time."""


@contextmanager
def scratch() -> Iterator[Path]:
    """A directory for one call, since the peers write wherever they are started."""
    with tempfile.TemporaryDirectory(prefix="peer-") as folder:
        yield Path(folder)


def run(folder: Path, program: str, *arguments: object) -> float:
    """Run `program` in `folder` and return its CPU seconds. Not for concurrent threads."""
    # A relative path would break in `folder`; resolving links would escape a virtualenv.
    path = os.path.abspath(program) if os.sep in program else program
    before = _children_seconds()
    try:
        child = subprocess.run(
            [path, *map(str, arguments)],
            cwd=folder,
            env=os.environ | ONE_THREAD,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=TIME_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise PeerError(f"{program} did not finish in {TIME_LIMIT:g} s") from None
    if child.returncode:
        tail = child.stderr[-1000:].decode(errors="replace")
        raise PeerError(f"{program} exited with status {child.returncode}:\n{tail}")
    return _children_seconds() - before


def run_script(folder: Path, program: str, source: str, *arguments: object) -> float:
    """Interpret `source` and return what it wrote to `seconds`, which leaves out start-up."""
    (folder / "script").write_text(source)
    run(folder, program, "script", *arguments)
    return float((folder / "seconds").read_text())


def as_numbers(frame: pd.DataFrame, discrete: bool) -> np.ndarray:
    """The data as a matrix, with levels numbered from 0 without gaps as the peers require."""
    if discrete:
        return np.column_stack([pd.factorize(frame[name], sort=True)[0] for name in frame])
    return frame.to_numpy(dtype=float)


def read_edges(path: Path, frame: pd.DataFrame) -> pd.DataFrame:
    """A bare matrix of edge probabilities (row to column), labelled like `frame`."""
    return pd.DataFrame(np.loadtxt(path), index=frame.columns, columns=frame.columns)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
