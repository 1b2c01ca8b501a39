"""Workers keep the order of their jobs, however they hand them out."""

import pytest

from imblearn_eus._base.parallel import InPlace, Workers


@pytest.mark.parametrize("workers", [Workers(1), Workers(2), Workers(3), InPlace()])
@pytest.mark.parametrize("n_tasks", [1, 2, 7])
def test_batches_run_every_job_once_and_in_order(workers, n_tasks):
    jobs = ((i, 2) for i in range(n_tasks))
    assert workers.map_in_batches(pow, jobs) == [i**2 for i in range(n_tasks)]
