"""Table 1 of Bistritz et al.: regret against the horizon T, the total delay D, K actions and n dimensions.

Each learner is tuned to T and D, and faces fixed losses under a constant delay d, so that D is about d T.
EXP3 pays for the sum K T + D: a delay costs little until it passes K. With full information, K and n barely
matter. The losses are not the worst case, so this shows how the tuned learners scale, and no lower bound.

Saves regret_exponents.png. Pass --quick for a short run.
"""

import sys

import numpy as np
from matplotlib import pyplot

import eqlearn as eq
from eqlearn.learners import Exp3, Fkm, GradientDescent, Hedge
from eqlearn.learners.schedules import Tuned

QUICK = "--quick" in sys.argv
ROUNDS, REPLICAS = (400, 2) if QUICK else (100_000, 8)
HORIZONS = [100, 400] if QUICK else [10**3, 10**4, 10**5, 10**6]
ACTIONS, DIMENSIONS, DELAYS = (
    ([4, 64], [1, 2], [1, 16]) if QUICK else ([4, 16, 64, 256], [1, 2, 4, 8, 16], [1, 4, 16, 64, 256, 1024])
)


def arms(count):
    return eq.StochasticBandit([0.9] + [0.1] * (count - 1))


def ball(dimension):
    slope = np.eye(dimension)[0]
    return eq.ConvexGame.quadratic([np.zeros((dimension,) * 2)], [slope], [eq.sets.Ball(0 * slope, 1)])


# The learner, its game, its bound as text, and its bound for a size K or n, a horizon and a total delay.
learners = {
    "EXP3": (
        Exp3(Tuned(), implicit_exploration=False),
        arms,
        r"$\sqrt{(KT + D) \ln K}$",
        lambda size, rounds, waited: np.sqrt((size * rounds + waited) * np.log(size)),
    ),
    "Hedge": (Hedge(), arms, r"$\sqrt{D \ln K}$", lambda size, _, waited: np.sqrt(waited * np.log(size))),
    "FKM": (
        Fkm.proven(),
        ball,
        r"$n T^{3/4} + \sqrt{n} (TD)^{1/3}$",
        lambda size, rounds, waited: size * rounds**0.75 + np.sqrt(size) * (rounds * waited) ** (1 / 3),
    ),
    "gradient descent": (
        GradientDescent.proven(1 / 2),
        ball,
        r"$\sqrt{D}$",
        lambda _, __, waited: waited**0.5,
    ),
}


def measure(name, settings):
    """Each replica's regret, the bound's order and the total delay, for each (size, horizon, delay)."""
    learner, game, _, order = learners[name]
    rows = []
    for size, rounds, delay in settings:
        run = eq.simulate(game(size), rounds, learner, delay, REPLICAS, rng=0)
        waited = float(run.feedback.total_delay[0])
        rows.append((run.by_replica.regret[:, 0], order(size, rounds, waited), waited))
    return tuple(map(np.array, zip(*rows, strict=True)))


def draw(ax, x, name, settings, style=None, label=None):
    """Draw the regret, and the bound's order scaled to meet its last point. Print the last slope of each."""
    regrets, order, waited = measure(name, settings)
    style = style or f"C{list(learners).index(name)}o-"
    eq.plots.band(x, regrets, ax, style=style, label=label or f"{name}: {learners[name][2]}")
    ax.loglog(x, order * regrets[-1].mean() / order[-1], "k:", linewidth=1)
    measured, proven = (np.log(y[-1] / y[-2]) / np.log(x[-1] / x[-2]) for y in (regrets.mean(axis=1), order))
    print(f"  {label or name:18} exponent {measured:5.2f}, the bound's {proven:5.2f}")
    return regrets, waited


def panel(ax, title, xlabel):
    print(title)
    ax.set(title=title, xlabel=xlabel, ylabel="regret")
    return ax


figure, axes = pyplot.subplots(2, 3, figsize=(12, 8.6), layout="constrained")
for ax, (delay, power) in zip(axes[0], {"1": 0, "√T": 1 / 2}.items(), strict=False):
    panel(ax, f"Horizon (K = n = 4, d = {delay})", "horizon T")
    for name in learners:
        draw(ax, HORIZONS, name, [(4, rounds, round(rounds**power)) for rounds in HORIZONS])

ax = panel(axes[0, 2], f"Dimension (T = {ROUNDS:,}, d = 1)", "dimension n")
for name in "FKM", "gradient descent":
    draw(ax, DIMENSIONS, name, [(size, ROUNDS, 1) for size in DIMENSIONS])
ax.set_xticks(DIMENSIONS, DIMENSIONS)

ax = panel(axes[1, 0], f"Actions (T = {ROUNDS:,}, d = 1)", "actions K")
for name in "EXP3", "Hedge":
    draw(ax, ACTIONS, name, [(size, ROUNDS, 1) for size in ACTIONS])
ax.set_xticks(ACTIONS, ACTIONS)

ax, together = panel(axes[1, 1], f"Delay (EXP3, T = {ROUNDS:,})", "delay d"), axes[1, 2]
for size, style in zip(ACTIONS, ["C4o", "C5s", "C6^", "C9D"], strict=False):
    settings = [(size, ROUNDS, delay) for delay in DELAYS]
    regrets, waited = draw(ax, DELAYS, "EXP3", settings, f"{style}-", f"K = {size}")
    eq.plots.band(
        size * ROUNDS + waited, regrets / np.sqrt(np.log(size)), together, style=style, label=f"K = {size}"
    )
sums = np.array([ACTIONS[0] + DELAYS[0], ACTIONS[-1] + DELAYS[-1]]) * ROUNDS
together.loglog(sums, np.sqrt(sums), "k--", linewidth=1, label=r"$\sqrt{KT + D}$")
together.set(title="The same runs, against the sum", xlabel="K T + D", ylabel=r"regret / $\sqrt{\ln K}$")

for ax in axes[0, 2], axes[1, 0]:
    ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
for ax in axes.flat:
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, fontsize="small", frameon=False)
figure.suptitle(
    f"Regret of tuned learners. Mean and middle 80% of {REPLICAS} replicas; "
    "dotted: the bound's order, scaled to the last point"
)
figure.savefig("regret_exponents.png", dpi=150)
