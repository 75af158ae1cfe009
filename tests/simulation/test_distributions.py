import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causalith as cl
from support import NORMAL

LEFT, RIGHT = np.logspace(-300, -1, 600), 1 - np.logspace(-15.9, -1, 300)
ERRORS = np.concatenate([LEFT, np.random.default_rng(1).random(3000), RIGHT])

CASES = [
    ("normal(mu_=0, sigma_=1)", stats.norm()),
    ("normal(mu_=-200, sigma_=2.5)", stats.norm(-200, 2.5)),
    ("lognormal(mu_=2, sigma_=0.5)", stats.lognorm(0.5, scale=np.exp(2))),
    ("lognormal(mu_=-1, sigma_=8)", stats.lognorm(8, scale=np.exp(-1))),
    ("uniform(mu_=1.5, diff_=3)", stats.uniform(0, 3)),
    ("exponential(lambda_=2)", stats.expon(scale=0.5)),
    ("bernoulli(p_=0.3)", stats.bernoulli(0.3)),
    ("bernoulli(p_=1e-9)", stats.bernoulli(1e-9)),
    ("poisson(lambda_=4)", stats.poisson(4)),
]


def quantiles(text, errors):
    return cl.Graph({"X": text}).sample(errors=pd.DataFrame({"X": errors}))[0].X.to_numpy()


@pytest.mark.parametrize(("text", "expected"), CASES[:-1])
def test_quantiles_match_scipy_into_the_far_tails(text, expected):
    np.testing.assert_allclose(quantiles(text, ERRORS), expected.ppf(ERRORS), rtol=1e-9)


def test_the_normal_quantile_keeps_its_digits_at_the_centre_and_the_end():
    errors = np.array([5e-324, 1e-310, 0.5 - 1e-16, 0.5, 0.5 + 1e-12])
    np.testing.assert_allclose(quantiles(NORMAL, errors), stats.norm.ppf(errors), rtol=1e-9)


@pytest.mark.parametrize("rate", [1e-6, 0.3, 4, 19.99, 20, 75.5, 3000, 1e5])
def test_a_poisson_count_is_the_least_that_reaches_its_error(rate):
    counts, poisson = quantiles(f"poisson(lambda_={rate})", ERRORS), stats.poisson(rate)
    # SciPy's ppf rounds the distribution function to 1 in the far right tail; its sf does not.
    inner = ERRORS < 1 - 1e-10
    np.testing.assert_array_equal(counts[inner], poisson.ppf(ERRORS[inner]))
    beyond = 1 - ERRORS[~inner]
    assert (poisson.sf(counts[~inner]) <= beyond).all()
    assert (poisson.sf(counts[~inner] - 1) > beyond).all()


@pytest.mark.parametrize("rate", [1e7, 1e9, 1e12])
def test_huge_poisson_rates_follow_the_normal_expansion(rate):
    z = stats.norm.ppf(ERRORS)
    expected = rate + np.sqrt(rate) * z + (z**2 + 2) / 6 - (z**3 + 2 * z) / 72 / np.sqrt(rate)
    assert np.abs(quantiles(f"poisson(lambda_={rate})", ERRORS) + 0.5 - expected).max() < 0.501


def test_parameters_may_vary_by_row():
    samples, errors = cl.Graph(
        {
            "A": "uniform(mu_=0.5, diff_=1)",
            "N": "normal(mu_=5 + A, sigma_=A)",
            "L": "lognormal(mu_=A, sigma_=2A)",
            "U": "uniform(mu_=3A, diff_=A)",
            "B": "bernoulli(p_=A)",
            "E": "exponential(lambda_=A)",
            "P": "poisson(lambda_=100A^2)",
        }
    ).sample(20_000, seed=1)
    a = samples.A
    for name, expected in {
        "N": stats.norm(5 + a, a),
        "L": stats.lognorm(2 * a, scale=np.exp(a)),
        "U": stats.uniform(2.5 * a, a),
        "B": stats.bernoulli(a),
        "E": stats.expon(scale=1 / a),
        "P": stats.poisson(100 * a**2),
    }.items():
        np.testing.assert_allclose(samples[name], expected.ppf(errors[name]), rtol=1e-9)


def misfit(values, expected):
    """The largest gap between the two distribution functions, in units of the 0.1% bound."""
    points = np.unique(expected.ppf(np.linspace(0.001, 0.999, 200)))
    observed = np.searchsorted(np.sort(values), points, side="right") / len(values)
    return np.abs(observed - expected.cdf(points)).max() * np.sqrt(len(values)) / 1.95


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_seeded_samples_follow_their_distribution(text, expected):
    assert misfit(cl.Graph({"X": text}).simulate(400_000, seed=1).X, expected) < 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [("normal(mu_=0.02, sigma_=1)", stats.norm()), ("poisson(lambda_=4.04)", stats.poisson(4))],
)
def test_that_check_finds_a_planted_bias(text, expected):
    assert misfit(cl.Graph({"X": text}).simulate(400_000, seed=1).X, expected) > 1


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("normal(mu_=3, sigma_=0)", 3),
        ("lognormal(mu_=0, sigma_=0)", 1),
        ("uniform(mu_=2, diff_=0)", 2),
        ("poisson(lambda_=0)", 0),
        ("bernoulli(p_=0)", 0),
        ("bernoulli(p_=1)", 1),
    ],
)
def test_degenerate_parameters_give_constants(text, value):
    assert (quantiles(text, ERRORS[ERRORS > 1e-16]) == value).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(mu_=0, sigma_=-1)", "sigma_ is -1.0, but it must be finite and 0 or more"),
        ("bernoulli(p_=1.5)", "p_ is 1.5, but it must be between 0 and 1"),
        ("bernoulli(p_=A)", r"p_ is -?\d.* in row \d+, but"),
        ("exponential(lambda_=0)", "lambda_ is 0.0, but it must be finite and above 0"),
        ("poisson(lambda_=A)", r"lambda_ is -.* in row \d+"),
        ("poisson(lambda_=sqrt(A))", r"lambda_ is NaN in row \d+"),
        ("normal(mu_=log(A), sigma_=1)", r"is NaN in row \d+: its equation is undefined"),
        ("log(A) > 0", "is NaN"),
        ("max(sqrt(A), 0)", "is NaN"),
        ("exp(1000A)", "is inf in row .*overflows"),
        ("1/0", "is inf"),
    ],
)
def test_bad_values_name_the_node(text, message):
    with pytest.raises(cl.DistributionError, match=f"node 'Y':? {message}"):
        cl.Graph({"A": NORMAL, "Y": text}).simulate(100, seed=1)
