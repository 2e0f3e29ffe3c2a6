from threadpoolctl import threadpool_info, threadpool_limits

import eqlearn as eq
from tests.support import random_game


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_a_user_s_number_of_blas_threads_is_restored():
    game = random_game((3, 3))
    eq.solve_cce(game, "max_entropy")
    with threadpool_limits(2, "blas"):
        before, seen = blas_threads(), []
        eq.simulate(game, 10, track={"threads": lambda *_: seen.append(blas_threads()) or 0})
        eq.solve_cce(game, "max_entropy")
        assert seen[-1] == blas_threads() == before
