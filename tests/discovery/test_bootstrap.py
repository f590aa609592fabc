"""Edge frequencies: right, seeded, and the same wherever the fits run."""

import numpy as np
import pandas as pd
import pytest

from causalorder import NOTEARS, PC, InputError, OrderedPC, OrderSearch, optimal_orders
from causalorder.simulate import random_dag, simulate
from tests.discovery.pc_cases import collider

FRAME = simulate(random_dag(6, 1.5), 200).data
SCORES = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (6, 6)), FRAME.columns, FRAME.columns)


def test_shares_count_fits_to_the_resamples():
    rows = FRAME.sort_values(FRAME.columns[-1])
    draws = (np.random.default_rng([7, k]).integers(200, size=200) for k in range(30))
    graphs = np.array([PC().fit(rows.iloc[draw]).adjacency_matrix_ for draw in draws], dtype=bool)
    found = PC().bootstrap(FRAME, 30, random_state=7)
    np.testing.assert_allclose(found.adjacency, (graphs | graphs.mT).mean(axis=0))
    np.testing.assert_allclose(found.direction, (graphs & ~graphs.mT).mean(axis=0))
    pairs = found.to_frame()
    np.testing.assert_allclose(pairs.forward + pairs.backward + pairs.undirected, pairs.adjacent)


@pytest.mark.parametrize(
    "learner", [PC(), NOTEARS(), OrderSearch(linear=True), OrderedPC(SCORES)], ids=lambda x: x.method
)
def test_the_seed_matters_and_the_order_of_rows_and_columns_does_not(learner):
    first = learner.bootstrap(FRAME, 6).to_dict()
    assert learner.bootstrap(FRAME.iloc[::-1, ::-1], 6).to_dict() == first
    assert learner.bootstrap(FRAME, 6, random_state=1).to_dict() != first
    assert learner.fit(FRAME).bootstrap_ is None


def test_one_worker_two_workers_and_a_cluster_agree():
    distributed = pytest.importorskip("distributed")
    learners = [PC(), OrderedPC(optimal_orders(SCORES))]
    alone = [learner.bootstrap(FRAME, 25).to_dict() for learner in learners]
    assert [learner.bootstrap(FRAME, 25, n_jobs=2).to_dict() for learner in learners] == alone
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        assert [learner.bootstrap(FRAME, 25, scheduler=address).to_dict() for learner in learners] == alone
        assert cluster.scheduler.n_tasks > 0


@pytest.mark.parametrize("learner", [PC(), PC(test="kernel"), NOTEARS(), OrderSearch()], ids=repr)
def test_a_resample_may_lose_a_rare_category(learner):
    frame = collider().head(300).assign(rare=np.arange(300) == 0)
    assert learner.bootstrap(frame, 8).adjacency.loc["A", "B"] == 1


@pytest.mark.parametrize("settings", [{"n_resamples": 0}, {"n_resamples": 10**9}, {"n_jobs": 0}, {"random_state": -1}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match="must be"):
        PC().bootstrap(FRAME, **settings)
