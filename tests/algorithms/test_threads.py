from threadpoolctl import threadpool_info, threadpool_limits

from orangecontrib.discern.algorithms.threads import threads_for


def threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_overlapping_work_restores_the_threads_when_the_last_ends():
    with threadpool_limits(2, "blas"):
        with threads_for(1e15):
            assert threads() == 2
        first, second = threads_for(1), threads_for(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 2
