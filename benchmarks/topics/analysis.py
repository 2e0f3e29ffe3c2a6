"""Equilibrium programs and distances, beside a direct solve of the same program and beside peers.

Games have 5 players with 10 actions unless a row says otherwise, and distances start from a random dense
distribution. A direct solve is handed the whole sparse constraint matrix, and building that is not timed.
Linear programs go straight to HiGHS, and the others through CVXPY to Clarabel. Each runs once, in a
child process that is stopped at a time limit. Its row then says "unfinished", and the ratio is a lower bound.
If it finishes, its answer must agree. The limit is a multiple of eqlearn's time, within fixed bounds.
"""

import contextlib
import multiprocessing
import time
from functools import partial

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import eqlearn as eq
from benchmarks.harness import Row, installed, peak_megabytes, seconds
from eqlearn.analysis.programs.incentives import Incentives

SHORTEST, LONGEST = 1.5, 3
"""Bounds on the seconds that a direct solve is given."""
FACTORS = {"max_welfare": 1000, "l2": 250}
"""How many times eqlearn's time it is given, in the CCE programs of random games. Elsewhere, `FACTOR`."""
FACTOR = 12
JOBS = ["max_welfare", "l2", "l1", "linf", "max_entropy", "max_gini"]


def random_game(players, actions):
    return eq.FiniteGame(np.random.default_rng(11).random((players,) + (actions,) * players))


def tabulated(payoffs, players=5, actions=10):
    profiles = np.indices((actions,) * players).reshape(players, -1).T
    return eq.FiniteGame(payoffs(profiles).T.reshape((players,) + (actions,) * players))


def auction(bids):
    highest = bids == bids.max(axis=1, keepdims=True)
    return highest / highest.sum(axis=1, keepdims=True) * (np.linspace(0.55, 1, 5) - bids / 10)


def congestion(roads):
    return -np.linspace(0.3, 1, 10)[roads] * (roads[:, :, None] == roads[:, None]).sum(axis=-1)


def once(job):
    began = time.perf_counter()
    answer = job()
    return time.perf_counter() - began, answer


def within(limit, job, warm_up=None):
    """As `once`, with None for a late answer. Solvers look at their own time limits too rarely."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    here, there = context.Pipe()
    child = context.Process(target=report, args=(there, job, warm_up))
    child.start()
    there.close()
    try:
        here.recv()
        return here.recv() if here.poll(limit) else (limit, None)
    finally:
        child.kill()
        child.join()


def time_limit(taken, factor=FACTOR):
    return min(max(factor * taken, SHORTEST), LONGEST)


def marked(label, answer):
    return label + ", unfinished: the ratio is at least this" * (answer is None)


def report(pipe, job, warm_up):
    if warm_up:
        warm_up()
    pipe.send("started")
    pipe.send(once(job))


def ours(game, job, swaps, q):
    """The optimal value."""
    if job.startswith("l"):
        return (eq.distance_to_ce if swaps else eq.distance_to_cce)(game, q.reshape(game.shape), job).distance
    found = (eq.solve_ce if swaps else eq.solve_cce)(game, job)
    p = found.distribution.weights
    return {"max_welfare": found.welfare, "max_entropy": -p @ np.log(p), "max_gini": np.linalg.norm(p)}[job]


def highs(game, job, gains, q):
    size, ones = len(q), np.ones((1, len(q)))
    run = partial(linprog, b_ub=np.zeros(gains.shape[0]), b_eq=[1])
    if job == "max_welfare":
        found = run(-game.payoffs.sum(axis=0).ravel(), A_ub=gains, A_eq=ones)
    elif job == "l1":  # Mass that stays, and mass that is added.
        bounds = np.column_stack([np.zeros(2 * size), np.append(q, np.full(size, np.inf))])
        costs = np.repeat([0.0, 2.0], size)
        found = run(costs, A_ub=sparse.hstack([gains, gains]), A_eq=np.tile(ones, 2), bounds=bounds)
    else:
        eye = sparse.eye(size)
        matrix = sparse.bmat([[gains, None], [eye, -ones.T], [-eye, -ones.T]])
        limits = np.concatenate([np.zeros(gains.shape[0]), q, -q])
        found = run(np.append(0 * q, 1), A_ub=matrix, b_ub=limits, A_eq=np.append(ones, 0)[None])
    return None if found.status else -found.fun if job == "max_welfare" else found.fun


def clarabel(game, job, gains, q):
    p = cp.Variable(len(q), nonneg=True)
    centre = q if job == "l2" else 0
    goal = -cp.sum(cp.entr(p)) if job == "max_entropy" else len(q) * cp.sum_squares(p - centre)
    problem = cp.Problem(cp.Minimize(goal), [gains @ p <= 0, cp.sum(p) == 1])
    with contextlib.suppress(cp.SolverError):
        problem.solve("CLARABEL")
    if problem.status != cp.OPTIMAL:
        return None
    return -problem.value if job == "max_entropy" else np.linalg.norm(p.value - centre)


def compared(name, game, jobs, swaps=False, direct=True, factors=()):
    q = np.random.default_rng(12).dirichlet(np.ones(game.profile_count))
    if direct:
        gains = Incentives(game, swaps, np.zeros(game.players)).columns(np.arange(len(q))).T
        gains.eliminate_zeros()
    for job in jobs:
        case, solve = f"{name}, {'CE' if swaps else 'CCE'}, {job}", partial(ours, game, job, swaps, q)
        first, value = once(solve)
        taken = min(first, seconds(solve)) if first < 0.5 else first
        if not direct:
            yield Row(case, taken, "s")
            continue
        peer, label = (highs, "HiGHS") if job in {"max_welfare", "l1", "linf"} else (clarabel, "Clarabel")
        limit = time_limit(taken, dict(factors).get(job, FACTOR))
        baseline, theirs = within(limit, partial(peer, game, job, gains, q))
        assert theirs is None or abs(theirs - value) < 1e-4 * abs(value) + 1e-7, (case, value, theirs)
        yield Row(case, taken, "s", baseline, marked(label, theirs))


def open_spiel(flag, game):
    from open_spiel.python.algorithms import jpsro

    return jpsro.FLAG_TO_FUNC[flag](game.payoffs.copy(), [np.ones(actions) for actions in game.shape])


def open_spiel_rows():
    game = random_game(4, 10)
    for flag, solve, job in [
        ("mwcce", eq.solve_cce, "max_welfare"),
        ("mgcce", eq.solve_cce, "max_gini"),
        ("mwce", eq.solve_ce, "max_welfare"),
    ]:
        baseline, theirs = within(
            SHORTEST, partial(open_spiel, flag, game), partial(open_spiel, flag, random_game(2, 2))
        )
        case = f"random, 4 players, {flag[2:].upper()}, {job}"
        yield Row(case, seconds(partial(solve, game, job)), "s", baseline, marked("OpenSpiel", theirs))


def matrices():
    """Positive ones, as the linear program needs."""
    for size in 10, 100, 1000:
        yield "random", np.random.default_rng(13).random((size, size))
    plans = np.array([(a, b, 43 - a - b) for a in range(44) for b in range(44 - a)])
    yield "Blotto", 2.0 + np.sign(plans[:, None] - plans).sum(axis=-1)


def matrix_program(matrix):
    return linprog(-np.ones(matrix.shape[1]), matrix, np.ones(len(matrix))).fun


def quantecon(matrix):
    from quantecon.optimize import minmax

    return minmax(matrix)


def peer_seconds(label, peer, matrix, limit):
    """The time of a solver of matrix games, and its label. It is stopped at `limit` on a large matrix."""
    job, warm_up = partial(peer, matrix), partial(peer, np.eye(2) + 1)
    if len(matrix) <= 100:
        warm_up()
        return seconds(job, 100, budget=0.5), label
    taken, answer = within(limit, job, warm_up)
    return taken, marked(label, answer)


def zero_sum_rows():
    for name, matrix in matrices():
        game, size = eq.FiniteGame.zero_sum(matrix), len(matrix)
        assert eq.solve_zero_sum(game).gap < 1e-9
        peers = {"HiGHS": matrix_program} | ({"QuantEcon": quantecon} if installed("quantecon") else {})
        taken = seconds(partial(eq.solve_zero_sum, game), 100, budget=0.5)
        for label, peer in peers.items():
            baseline = peer_seconds(label, peer, matrix, time_limit(taken))
            yield Row(f"zero-sum, {name} {size} x {size}, Nash", taken, "s", *baseline)


def large_rows():
    """The peak is that of a whole process, which holds the game and a dense distribution too."""
    setup = (
        "import numpy as np, eqlearn as eq; rng = np.random.default_rng(11)\n"
        "game = eq.FiniteGame(rng.random((7,) + (10,) * 7)); q = rng.random(game.shape); q /= q.sum()\n"
    )
    for job, call in {"max_welfare": "solve_cce(game)", "l2": "distance_to_cce(game, q, 'l2')"}.items():
        taken, peak = once(partial(peak_megabytes, f"{setup}eq.{call}"))
        yield Row(f"random, 7 players, CCE, {job}, whole process", taken, "s")
        yield Row(f"random, 7 players, CCE, {job}, peak memory", peak, "MB", 4 * 560, "4 payoff tensors")


def rows():
    yield from compared("random, 3 players", random_game(3, 10), JOBS[:2])
    yield from compared("random", random_game(5, 10), JOBS, factors=FACTORS)
    yield from compared("random", random_game(5, 10), JOBS, swaps=True)
    zero_sum = eq.FiniteGame.zero_sum(np.random.default_rng(13).random((100, 100)))
    structured = {"auction": tabulated(auction), "congestion": tabulated(congestion)}
    for name, game in {**structured, "zero-sum 100 x 100": zero_sum}.items():
        yield from compared(name, game, JOBS[:4])
        yield from compared(name, game, JOBS[4:], direct=False)
    if installed("open_spiel") and installed("ecos"):
        yield from open_spiel_rows()
    yield from zero_sum_rows()
    yield from large_rows()
