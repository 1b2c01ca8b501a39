import warnings
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from imblearn_eus._base.process_state import limit_threads


def blas_threads():
    return {
        lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"
    }


def test_overlapping_blocks_restore_the_process_when_the_last_ends():
    threads, filters = blas_threads(), list(warnings.filters)
    first, second = limit_threads(), limit_threads()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(first.__enter__).result()
        second.__enter__()
        warnings.simplefilter("ignore", BytesWarning)
        other_thread.submit(first.__exit__, None, None, None).result()
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert (blas_threads(), warnings.filters) == (threads, filters)
