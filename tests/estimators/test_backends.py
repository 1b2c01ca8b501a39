"""joblib's backend decides where the work runs, and never what the model is."""

import os
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.svm import LinearSVC

from tests.cluster import local_client
from tests.samples import eus, eus_cv, hybrid, signal

X, Y = signal(n_majority=400, n_minority=60, n_features=5)

# With each, the tasks of one fit: members, folds twice over, and parts times folds.
every_kind_of_task = pytest.mark.parametrize(
    ("make", "n_tasks"),
    [
        pytest.param(eus, 6, id="eus"),
        pytest.param(partial(eus, estimator=LinearSVC(dual=True, C=0.01)), 6, id="any"),
        pytest.param(eus_cv, 6, id="eus_cv"),
        pytest.param(hybrid, 12, id="hybrid"),
    ],
)


def assert_same_as_local(make, backend, **options):
    with parallel_config(backend, **options):
        found = make().fit(X, Y).decision_function(X)
    assert_array_equal(found, make().fit(X, Y).decision_function(X))


@every_kind_of_task
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_local_backends_give_the_same_model(make, n_tasks, backend):
    assert_same_as_local(make, backend, n_jobs=2)


@pytest.fixture(scope="module")
def client():
    dask = pytest.importorskip("dask")
    # Imported later, its defaults would be lost when the setting below is undone.
    pytest.importorskip("distributed")
    with (
        # The cluster would otherwise give up on a worker that is being restarted.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        local_client(n_workers=2, threads_per_worker=1) as client,
    ):
        yield client


def count_tasks(client):
    """Return the number of tasks that each worker has run, by its process id."""
    client.wait_for_workers(2, timeout=120)
    counts = client.run(
        lambda dask_worker: (os.getpid(), dask_worker.state.executed_count)
    )
    return dict(counts.values())


@every_kind_of_task
def test_dask_workers_run_the_tasks_and_give_the_same_model(make, n_tasks, client):
    before = count_tasks(client)
    assert_same_as_local(make, "dask")
    ran = {pid: count - before[pid] for pid, count in count_tasks(client).items()}
    assert os.getpid() not in ran
    assert min(ran.values()) > 0
    assert sum(ran.values()) <= n_tasks  # joblib may batch them, but none sends more


def test_a_members_task_carries_its_subset_and_not_all_of_x(client, monkeypatch):
    from cloudpickle import dumps

    X, y = signal(n_majority=50_000, n_minority=50, n_features=10)
    sent = []

    def measured(method, *args, **kwargs):
        sent.append(len(dumps((args, kwargs))))
        return method(*args, **kwargs)

    for name in ("submit", "scatter"):
        monkeypatch.setattr(client, name, partial(measured, getattr(client, name)))
    for member in (None, LinearSVC()):
        sent.clear()
        with parallel_config("dask"):
            model = eus(estimator=member).fit(X, y)
        subsets = X[np.concatenate(model.estimators_samples_)].nbytes
        assert subsets < sum(sent) < 3 * subsets < X.nbytes / 10


@every_kind_of_task
def test_losing_a_worker_in_mid_fit_changes_nothing(make, n_tasks, client, tmp_path):
    from distributed import WorkerPlugin

    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing":
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    before = count_tasks(client)
    client.register_plugin(DieOnce(), name="die-once")
    assert_same_as_local(make, "dask")
    assert len(before.keys() - count_tasks(client).keys()) == 1
    client.unregister_worker_plugin("die-once")
