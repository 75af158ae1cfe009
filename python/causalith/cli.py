"""The `causalith` command. Tables go to standard output, and messages to standard error."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TextIO

import causalith
from causalith._arguments import probability, resolve_seed, whole_number
from causalith.errors import CausalithError, FitInterrupted
from causalith.files.tables import spreadsheet_safe
from causalith.files.text import write_text
from causalith.learning.columns import TYPES

_FAILED, _NOT_CONVERGED, _INTERRUPTED, _PIPE_CLOSED = 1, 3, 130, 141
_VALUES_PER_BATCH = 1 << 20


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    arguments = _parser().parse_args(argv)
    with warnings.catch_warnings():
        warnings.simplefilter("always", causalith.CausalithWarning)
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            code: int = arguments.run(arguments)
            sys.stdout.flush()
        except CausalithError as error:
            _say(f"error: {error}")
            return _FAILED
        except KeyboardInterrupt:
            return _INTERRUPTED
        except BrokenPipeError:
            # Python flushes once more on exit, which must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _PIPE_CLOSED
        except OSError as error:
            _say(f"error: {error.strerror}")
            return _FAILED
    return code


def _simulate(arguments: argparse.Namespace) -> int:
    graph = causalith.Graph(arguments.input, threads=arguments.threads)
    rows, seed = whole_number("-n", arguments.n), resolve_seed(arguments.seed)
    batch = max(_VALUES_PER_BATCH // len(graph.dag.nodes), 1)
    separator = _separator(arguments.output)
    with _output(arguments) as file:
        for start in range(0, max(rows, 1), batch):
            size = min(batch, rows - start)
            frame = graph.simulate(size, seed=seed, start_row=start, threads=arguments.threads)
            frame.to_csv(file, sep=separator, index=False, header=start == 0, lineterminator="\n")
    return 0


def _learn(arguments: argparse.Namespace) -> int:
    probability("--cutoff", arguments.cutoff)
    learner = causalith.Learner(
        score=arguments.score,
        prior=arguments.prior,
        max_parents=arguments.max_parents,
        types=dict(arguments.type),
        missing=arguments.missing,
        seed=arguments.seed,
    )
    frame = causalith.read_table(arguments.input, arguments.na_value)
    # Opened first, so that a bad path is found before the long part.
    with _output(arguments) as file:
        try:
            posterior = learner.fit(
                frame,
                tolerance=arguments.tolerance,
                steps=arguments.steps,
                max_seconds=arguments.max_seconds,
                chains=arguments.chains,
                checkpoint=arguments.checkpoint,
                threads=arguments.threads,
            )
        except FitInterrupted as interruption:
            # An earlier result in the output file is worth more than a partial one.
            _write_edges(interruption.posterior, sys.stdout, arguments.cutoff, ",")
            raise
        _write_edges(posterior, file, arguments.cutoff, _separator(arguments.output))
    return 0 if posterior.converged else _NOT_CONVERGED


def _write_edges(
    posterior: causalith.Posterior, file: TextIO, cutoff: float, separator: str
) -> None:
    _say(posterior._headline())
    table = posterior.summary(cutoff)
    if file.isatty():
        print(table.round(3).to_string(index=False) if len(table) else "no edges", file=file)
        return
    for end in ("source", "target"):
        table[end] = table[end].map(spreadsheet_safe)
    table.to_csv(file, sep=separator, index=False, float_format="%.4f", lineterminator="\n")


def _output(arguments: argparse.Namespace) -> AbstractContextManager[TextIO]:
    path = arguments.output
    if path in (None, "-"):
        return nullcontext(sys.stdout)
    if path.lower().endswith((".parquet", ".xlsx", ".xls", ".json")):
        raise CausalithError(f"cannot write {path}: the output is text; name it .csv or .tsv")
    if os.path.exists(path) and os.path.samefile(path, arguments.input):
        raise CausalithError(f"{path} is the input; choose another output")
    if arguments.checkpoint and os.path.realpath(path) == os.path.realpath(arguments.checkpoint):
        raise CausalithError(f"{path} is the checkpoint; choose another output")
    return write_text(path)


def _separator(path: str | None) -> str:
    return "\t" if path and path.lower().removesuffix(".gz").endswith(".tsv") else ","


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _prior(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _column_type(text: str) -> tuple[str, str]:
    column, equals, kind = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COLUMN=TYPE, found {text!r}")
    return column, kind


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="causalith", description=causalith.__doc__)
    parser.add_argument("--version", action="version", version=causalith.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    simulate = commands.add_parser("simulate", help="draw rows from a model")
    simulate.set_defaults(run=_simulate, checkpoint=None)
    simulate.add_argument("input", metavar="MODEL", help="an outline, as a YAML file")
    simulate.add_argument("-n", type=float, default=1000, help="rows to draw (default: 1000)")

    learn = commands.add_parser("learn", help="learn edge probabilities from data")
    learn.set_defaults(run=_learn)
    add = learn.add_argument
    add("input", metavar="DATA", help="a CSV or TSV file with a header")
    add("--score", default="auto", help=f"{', '.join(causalith.scores.NAMES)} (default: auto)")
    add("--prior", type=_prior, default="fair", help="fair (default), uniform or an edge penalty")
    add("--max-parents", type=int, metavar="K", help="the most parents of a node")
    add(
        "--type",
        type=_column_type,
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help=f"read a column as {', '.join(TYPES)}; may be repeated",
    )
    add("--missing", default="error", help="error (default), or drop to leave out such rows")
    add("--na-value", action="append", metavar="TEXT", help="another spelling of a missing value")
    add("--tolerance", type=float, default=0.05, help="allowed error of an edge (default: 0.05)")
    add("--steps", type=float, help="run each chain exactly this long")
    add("--max-seconds", type=float, metavar="S", help="stop sampling after this long")
    add("--chains", type=int, default=4, help="independent chains (default: 4)")
    add("--checkpoint", metavar="FILE", help="save the run here as it goes, and resume from it")
    add("--cutoff", type=float, default=0.05, help="least probability listed (default: 0.05)")

    for command in (simulate, learn):
        command.add_argument("--seed", type=int, help="makes the result repeatable")
        command.add_argument("--threads", type=int, help="the most threads (default: all cores)")
        command.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    return parser
