"""Workers give what a plain loop would: the same order, and the same errors."""

import pytest
from joblib import parallel_config
from sklearn.svm import SVC

from imblearn_eus._base.parallel import Sequential, Workers
from tests.samples import eus, signal


@pytest.mark.parametrize("workers", [Workers(1), Workers(2), Workers(3), Sequential()])
@pytest.mark.parametrize("n_tasks", [1, 2, 7])
def test_batches_run_every_job_once_and_in_order(workers, n_tasks):
    jobs = ((i, 2) for i in range(n_tasks))
    assert workers.map_in_batches(pow, jobs) == [i**2 for i in range(n_tasks)]


@pytest.mark.parametrize("method", ["map", "map_in_threads", "map_in_batches"])
def test_a_workers_error_reaches_the_caller(method):
    with pytest.raises(ZeroDivisionError):
        getattr(Workers(2), method)(divmod, [(1, 1), (1, 0), (1, 2)])


@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}, {"backend": "loky"}])
def test_a_misspelt_setting_gives_the_same_error_with_two_jobs(backend):
    errors = []
    for n_jobs in (1, 2):
        model = eus(estimator=SVC(kernel="lineer"), n_jobs=n_jobs)
        with parallel_config(**backend), pytest.raises(ValueError, match="lineer") as e:
            model.fit(*signal())
        errors.append(e.type)
    assert errors[0] is errors[1]
