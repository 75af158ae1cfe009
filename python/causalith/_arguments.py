"""Checks of the arguments that many functions share."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np

from causalith import _core
from causalith.errors import CausalithError


def whole_number(name: str, value: object, least: int = 0, most: int = 2**62) -> int:
    """`value` as an int. A float such as `1e6` passes if it is whole."""
    if isinstance(value, Real) and not isinstance(value, bool):
        exact = int(value) if isinstance(value, Integral) else float(value)
        if least <= exact <= most and exact == int(exact):
            return int(exact)
    bounds = f"from {least} to {most:,}" if most < 2**53 else f"of {least} or more, below 2**62"
    raise CausalithError(f"{name} must be a whole number {bounds}, not {value!r}")


def number(name: str, value: object, above: float = -math.inf, below: float = math.inf) -> float:
    """`value` as a float that lies strictly between the bounds."""
    if isinstance(value, Real) and not isinstance(value, bool) and above < float(value) < below:
        return float(value)
    limits = [(above, "above"), (below, "below")]
    bounds = " and".join(f" {word} {bound:g}" for bound, word in limits if math.isfinite(bound))
    raise CausalithError(f"{name} must be a finite number{bounds}, not {value!r}")


def probability(name: str, value: object) -> float:
    """`value` as a float from 0 to 1."""
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return float(value)
    raise CausalithError(f"{name} must be a number from 0 to 1, not {value!r}")


def choice(name: str, value: object, options: Iterable[str]) -> str:
    """`value`, if it is one of `options`."""
    options = list(options)
    if isinstance(value, str) and value in options:
        return value
    listed = ", ".join(map(repr, options))
    raise CausalithError(f"{name} must be one of {listed}, not {value!r}{hint(value, options)}")


def hint(typed: object, valid: Iterable[object]) -> str:
    """The end of a message that offers the nearest valid name, if one is near."""
    return _core.did_you_mean(str(typed), [str(name) for name in valid])


def resolve_seed(seed: object) -> int:
    """The seed to use. Without one, NumPy's global generator supplies it."""
    if seed is None:
        return int(np.random.randint(2**64, dtype=np.uint64))
    if isinstance(seed, Integral) and not isinstance(seed, bool) and 0 <= int(seed) < 2**64:
        return int(seed)
    raise CausalithError(f"seed must be None or a whole number from 0 to 2**64 - 1, not {seed!r}")


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
