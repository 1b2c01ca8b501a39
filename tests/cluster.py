"""A real Dask cluster for the tests, with worker processes on loopback."""

from contextlib import contextmanager

import pytest


@contextmanager
def local_client(n_workers, threads_per_worker):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=threads_per_worker,
            host="127.0.0.1",
            # A free port, so that two clusters can run at once.
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client
