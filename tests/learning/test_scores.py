import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

import causalith as cl
from causalith.scores import BDeu, BGe, GPrior
from support import discrete_data, linear_data


@pytest.mark.parametrize(
    ("data", "column", "score"),
    [
        ("gaussian", "bge", "bge"),
        ("gaussian", "bge_am2_aw10", BGe(alpha_mu=2, alpha_w=10)),
        ("gaussian", "bge_sample_mean", "auto"),
        ("gaussian", "bic_mle", "bic"),
        ("gaussian", "gprior_g60", GPrior(60)),
        ("discrete", "bdeu_ess1", "auto"),
        ("discrete", "bdeu_ess10", BDeu(ess=10)),
        ("discrete", "k2", "k2"),
        ("discrete", "bic", "bic"),
    ],
)
def test_local_scores_equal_the_reference(shared, data, column, score):
    folder = shared / "reference/learning"
    frame = pd.read_csv(folder / f"{data}.csv")
    frame = frame - frame.mean() if column == "bge_sample_mean" else frame
    table = pd.read_csv(folder / f"{data}_local_scores.csv").fillna({"parents": ""})
    learner = cl.Learner(score, standardize=False)
    actual = [learner.local_score(frame, row.node, list(row.parents)) for row in table.itertuples()]
    assert len(actual) == 80
    np.testing.assert_allclose(actual, table[column], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("nodes", "rows", "parents"), [(3, 20, 0), (13, 700, 12), (70, 5000, 40)])
def test_gaussian_bic_is_a_penalised_regression(nodes, rows, parents):
    frame = linear_data(nodes, rows, seed=1)[0] + 1e4
    child, names = frame.columns[-1], list(frame.columns[:parents])
    design = np.column_stack([np.ones(rows), frame[names] - 1e4])
    residuals = frame[child] - design @ np.linalg.lstsq(design, frame[child], rcond=None)[0]
    expected = stats.norm.logpdf(residuals, scale=residuals.std(ddof=0)).sum()
    actual = cl.Learner("bic", standardize=False).local_score(frame, child, names)
    assert actual == pytest.approx(expected - (parents + 2) / 2 * math.log(rows), abs=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_standardising_removes_units(scale):
    frame = linear_data(4, 50, seed=1)[0]
    plain = cl.Learner(standardize=False).local_score(stats.zscore(frame.to_numpy()), 0, [1, 3])
    assert cl.Learner().local_score(scale * (frame + 7), "X0", ["X1", "X3"]) == pytest.approx(plain)


def bdeu(frame, child, parents, cells):
    def total(names, alpha):
        counts = frame.value_counts(names).to_numpy()
        return (gammaln(alpha + counts[counts > 0]) - gammaln(alpha)).sum()

    return total([*parents, child], 1 / cells) - total(parents, 1 / cells * frame[child].nunique())


@pytest.mark.parametrize(("rows", "parents"), [(40_000, 2), (3000, 6), (300, 8), (100, 40)])
def test_bdeu_at_every_width(rows, parents):
    frame = discrete_data(parents + 1, rows, seed=1)
    child, *names = frame
    expected = bdeu(frame, child, names, frame.nunique().astype(float).prod())
    assert cl.Learner().local_score(frame, child, names) == pytest.approx(expected, rel=1e-11)


def test_an_unseen_level_keeps_its_place():
    frame = pd.DataFrame({"a": pd.Categorical(list("xxyy"), list("xyz")), "b": [0, 1, 1, 1]})
    assert cl.Learner().local_score(frame, "b", "a") == pytest.approx(bdeu(frame, "b", ["a"], 6))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: BDeu(0), "ess must be a finite number above 0"),
        (lambda frame: cl.Learner("bgee"), "did you mean 'bge'"),
        (lambda frame: cl.Learner(prior=-1), "edge penalty"),
        (lambda frame: cl.Learner(BGe(alpha_w=4)).fit(frame), "alpha_w must lie between 4 and"),
        (lambda frame: cl.Learner("bdeu").fit(frame), "needs categorical columns, unlike 'X0'"),
        (lambda frame: cl.Learner(standardize=False).fit(frame * 1e200), "'X0'.*too large"),
        (lambda frame: cl.Learner().local_score(frame, "X0", "X0"), "occurs twice"),
        (lambda frame: cl.Learner().local_score(frame, "x1"), "did you mean 'X1'"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(cl.CausalithError, match=message):
        call(linear_data(3, 20, seed=1)[0])
