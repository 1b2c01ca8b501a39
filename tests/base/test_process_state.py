import os
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from imblearn_eus._base.process_state import limit_threads
from tests.samples import eus, run_python, signal


def threads(api):
    return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == api}


@pytest.fixture
def two_blas_threads():
    """Set the count as the environment would, with no thread owning the limit."""
    original = threadpool_limits(2, "blas")
    with threadpool_limits(None):
        pass
    if threads("blas") != {2}:
        pytest.skip("needs a BLAS with a thread pool")
    yield
    with original:
        pass


@pytest.mark.usefixtures("two_blas_threads")
def test_overlapping_blocks_restore_the_process_when_the_last_ends():
    filters = list(warnings.filters)
    first, second = limit_threads(), limit_threads()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(first.__enter__).result()
        second.__enter__()
        warnings.simplefilter("ignore", BytesWarning)
        other_thread.submit(first.__exit__, None, None, None).result()
        assert threads("blas") == {1}
        second.__exit__(None, None, None)
        assert (threads("blas"), warnings.filters) == ({2}, filters)


@pytest.mark.usefixtures("two_blas_threads")
def test_a_limit_that_another_thread_lifts_meanwhile_stays_lifted():
    with ThreadPoolExecutor(1) as other_thread:
        theirs = other_thread.submit(lambda: threadpool_limits(1).__enter__()).result()
        with limit_threads():
            other_thread.submit(theirs.__exit__, None, None, None).result()
    assert threads("blas") == {2}


class Spy(DummyClassifier):
    def fit(self, X, y):
        self.seen_ = threading.get_ident(), threads("openmp")
        return super().fit(X, y)

    def predict_proba(self, X):
        self.on_predict()
        return super().predict_proba(X)


@pytest.mark.usefixtures("two_blas_threads")
def test_a_limit_that_another_thread_sets_during_predict_is_lifted_in_full():
    X, y = signal()
    model, theirs = eus(estimator=Spy(), n_estimators=1).fit(X, y), []
    with ThreadPoolExecutor(1) as other_thread:

        def limit():
            theirs.append(other_thread.submit(threadpool_limits, 1).result())
            other_thread.submit(theirs[0].__enter__).result()

        other_thread.submit(int).result()
        model.estimators_[0].on_predict = limit
        model.predict(X)
        other_thread.submit(theirs[0].__exit__, None, None, None).result()
    assert threads("blas") == {2}


def test_openmp_is_limited_in_worker_threads_and_restored_afterwards():
    code = """
import threading, joblib
from tests.base.test_process_state import Spy, eus, signal, threads
before = threads("openmp")
with joblib.parallel_config("threading", n_jobs=2):
    members = eus(estimator=Spy()).fit(*signal()).estimators_
assert all(member.seen_[0] != threading.get_ident() for member in members)
assert all(member.seen_[1] <= {1} for member in members)
assert threads("openmp") == before <= {3}
"""
    run_python(code, env={**os.environ, "OMP_NUM_THREADS": "3"})


FORK_BESIDE_A_BUSY_THREAD = """
import os, signal as alarms, threading
from sklearn.svm import LinearSVC
from tests.samples import eus, signal

X, y = signal(0, 500, 100, 30)
model, done = eus().fit(X, y), threading.Event()
expected = model.predict(X)

def work():
    return model.predict(X), eus(estimator=LinearSVC(), n_estimators=1).fit(X, y)

def keep_busy():
    while not done.is_set():
        work()

work()
alarms.alarm(300)
threading.Thread(target=keep_busy).start()
try:
    for _ in range(15):
        if not (child := os.fork()):
            alarms.alarm(30)
            os._exit(int((work()[0] != expected).any()))
        assert os.waitpid(child, 0)[1] == 0
finally:
    done.set()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_child_forked_beside_a_busy_thread_can_fit_and_predict():
    run_python(
        FORK_BESIDE_A_BUSY_THREAD, env={**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    )
