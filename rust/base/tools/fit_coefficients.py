"""Print the fitted coefficients of `math/normal.rs` and `math/trig.rs`. Needs mpmath."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60


def fit(target: Callable, low: float, high: float, top: int, bottom: int) -> None:
    """Fit a rational function by relative least squares at Chebyshev points."""
    count = 120
    angles = [mp.pi * (k + 0.5) / count for k in range(count)]
    xs = [low + (high - low) * (1 + mp.cos(angle)) / 2 for angle in angles]
    ys = [target(x) for x in xs]
    denominator = [1]
    for _ in range(8):
        rows, right = [], []
        for x, y in zip(xs, ys, strict=True):
            weight = 1 / (y * mp.polyval(denominator[::-1], x))
            row = [x**k for k in range(top + 1)] + [-y * x**k for k in range(1, bottom + 1)]
            rows.append([weight * entry for entry in row])
            right.append(weight * y)
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(right))[0])
        numerator, denominator = solution[: top + 1], [1, *solution[top + 1 :]]
    error = max(
        abs(mp.polyval(numerator[::-1], x) / mp.polyval(denominator[::-1], x) / y - 1)
        for x, y in zip(xs, ys, strict=True)
    )
    print(f"{target.__name__}: relative error {float(error):.1e}")
    print([float(c) for c in numerator], [float(c) for c in denominator], sep="\n")


def normal_centre(w: mp.mpf) -> mp.mpf:
    """The quantile over u - 1/2, against w = -ln(4u(1-u))."""
    twice = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(8) * mp.erfinv(twice) / twice


def normal_tail(root: mp.mpf) -> mp.mpf:
    """The size of the quantile, against the square root of w."""
    product = mp.exp(-root * root)
    log_u = mp.log(product / (2 + 2 * mp.sqrt(1 - product)))
    return mp.findroot(lambda x: mp.log(mp.ncdf(-x)) - log_u, root * mp.sqrt(2))


def arctangent(square: mp.mpf) -> mp.mpf:
    """atan(x) / x against the square of x."""
    return mp.atan(mp.sqrt(square)) / mp.sqrt(square)


if __name__ == "__main__":
    fit(normal_centre, 0, 7, 8, 8)
    fit(normal_tail, 2.64, 27.3, 10, 9)
    fit(arctangent, 0, 1, 7, 6)
