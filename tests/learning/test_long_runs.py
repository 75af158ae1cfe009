import contextlib
import subprocess
import sys
import time

import pytest

import causalith as cl
from support import discrete_data, linear_data

FRAME, TRUTH = linear_data(12, 200, seed=1, mean_degree=3)

pytestmark = pytest.mark.filterwarnings("ignore::causalith.CausalithWarning")


def fingerprint(posterior):
    tables = posterior.edges(0).to_dict(), posterior.trace.to_dict()
    return tables, posterior.dags(), posterior.map_dag, posterior.converged, posterior.seed


def stopping_after(rounds):
    calls = []

    def callback(state):
        calls.append(state)
        if len(calls) == rounds:
            raise KeyboardInterrupt

    return callback


@pytest.mark.parametrize("frame", [FRAME, discrete_data(12, 200, seed=1)])
def test_threads_and_the_cache_never_change_the_result(frame):
    usual = fingerprint(cl.Learner(seed=1).fit(frame, threads=2))
    assert fingerprint(cl.Learner(seed=1, cache_mb=0.01).fit(frame, threads=1)) == usual
    assert fingerprint(cl.Learner(seed=2).fit(frame))[0] != usual[0]


@pytest.mark.parametrize("steps", [1, 17, 123_457])
def test_steps_are_met_exactly(steps):
    assert cl.Learner(seed=1).fit(FRAME, steps=steps).steps == steps


@pytest.mark.parametrize("limit", [{"steps": 300}, {"max_seconds": 1e-6}])
def test_a_run_cut_short_says_so(limit):
    with pytest.warns(cl.ConvergenceWarning, match="not converged"):
        posterior = cl.Learner(seed=1).fit(FRAME, **limit)
    assert not posterior.converged
    assert posterior.edge_prob.notna().all(axis=None)
    assert posterior.dag.nodes == list(FRAME)


def test_what_is_kept_does_not_grow_with_the_run():
    short, long = (cl.Learner(seed=1).fit(FRAME, steps=steps) for steps in (10**5, 10**7))
    assert len(long.dags()) == len(short.dags())
    assert len(long.trace) < 1.5 * len(short.trace)


def test_the_callback_sees_the_state_and_changes_nothing():
    states = []
    posterior = cl.Learner(seed=1).fit(FRAME, reference=TRUTH, callback=states.append)
    assert fingerprint(posterior) == fingerprint(cl.Learner(seed=1).fit(FRAME, reference=TRUTH))
    assert (states[0].warm_up, states[-1].warm_up, states[-1].step) == (
        True,
        False,
        posterior.steps,
    )
    assert states[-1].dags[-1] == posterior.dag
    assert states[3].distances == [
        cl.compare(dag, TRUTH).skeleton_distance for dag in states[3].dags
    ]


def test_a_failing_callback_ends_the_run_with_its_error():
    with pytest.raises(ZeroDivisionError):
        cl.Learner().fit(FRAME, steps=10**12, callback=lambda state: 1 / 0)


def test_the_progress_line_shows_score_and_distance(capsys):
    cl.Learner().fit(FRAME, steps=10**12, max_seconds=1, reference=TRUTH, progress=True)
    shown = capsys.readouterr().err
    assert "score -" in shown
    assert "distance" in shown


@pytest.mark.parametrize("learner", [cl.Learner(seed=1), cl.GibbsLearner(seed=1)])
def test_a_run_stopped_again_and_again_resumes_to_the_same_result(tmp_path, learner):
    posterior, stops = None, 0
    while posterior is None:
        stops += 1
        with contextlib.suppress(cl.FitInterrupted):
            posterior = learner.fit(
                FRAME, checkpoint=tmp_path / "run", callback=stopping_after(4 + stops % 2)
            )
    assert stops > 4
    assert fingerprint(posterior) == fingerprint(learner.fit(FRAME))
    assert fingerprint(posterior) == fingerprint(learner.fit(FRAME, checkpoint=tmp_path / "run"))


def test_stops_within_a_round_leave_no_mark(tmp_path):
    learner, options = cl.Learner(seed=1), {"steps": 10**6, "checkpoint": tmp_path / "run"}
    for tenth in range(1, 25):
        learner.fit(FRAME, max_seconds=tenth / 1000, **options)
    unbroken = learner.fit(FRAME, steps=10**6)
    assert fingerprint(learner.fit(FRAME, **options)) == fingerprint(unbroken)


def test_a_killed_run_resumes_and_remembers_its_seed(tmp_path):
    data, path = tmp_path / "data.csv", tmp_path / "run"
    FRAME.to_csv(data, index=False)
    command = [sys.executable, "-m", "causalith", "learn", data, "--checkpoint", path]
    with subprocess.Popen([*command, "--steps", "1e7"], stdout=subprocess.DEVNULL) as child:
        while not path.exists() and child.poll() is None:
            time.sleep(0.01)
        time.sleep(1.2)
        child.kill()
    resumed = cl.Learner().fit(FRAME, steps=10**7, checkpoint=path)
    assert fingerprint(resumed) == fingerprint(
        cl.Learner(seed=resumed.seed).fit(FRAME, steps=10**7)
    )


@pytest.mark.parametrize(
    ("learner", "frame", "options"),
    [
        (cl.Learner(seed=2), FRAME, {}),
        (cl.Learner(seed=1, prior="uniform"), FRAME, {}),
        (cl.Learner(seed=1, score=cl.scores.BGe(2)), FRAME, {}),
        (cl.GibbsLearner(seed=1), FRAME, {}),
        (cl.Learner(seed=1), FRAME.replace(FRAME.iloc[7, 3], 0.0), {}),
        (cl.Learner(seed=1), FRAME, {"chains": 3}),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path, learner, frame, options):
    path = tmp_path / "run"
    cl.Learner(seed=1).fit(FRAME, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(cl.CausalithError, match="other data or settings"):
        learner.fit(frame, checkpoint=path, **options)
    assert path.read_bytes() == before


def test_unusable_checkpoints_are_refused(tmp_path):
    path = tmp_path / "run"
    cl.Learner(seed=1).fit(FRAME, checkpoint=path)
    for content, message in [(path.read_bytes()[:-1], "damaged"), (b"a,b\n", "other kind of file")]:
        path.write_bytes(content)
        with pytest.raises(cl.CausalithError, match=message):
            cl.Learner(seed=1).fit(FRAME, checkpoint=path)
        assert path.read_bytes() == content
    with pytest.raises(cl.CausalithError, match="cannot be written"):
        cl.Learner().fit(FRAME, steps=10**12, checkpoint=tmp_path / "absent/run")
