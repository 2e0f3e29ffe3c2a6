"""Loading game files, against NumPy's parse of the same numbers.

Each file holds a three-player game with random payoffs, either integers below 100 or floats with all their
digits. The outcome variant of `.nfg` is laid out as Gambit writes it, with one outcome for each profile.
The baseline reads a file that holds only the numbers (payoffs, and any outcome indices), with the faster
of `np.fromstring` and `np.loadtxt`. Ours includes checking the file and building the game.
"""

import tempfile
from pathlib import Path

import numpy as np

import eqlearn as eq
from benchmarks.harness import Row, seconds


def _numpy_seconds(file, numbers):
    file.write_text(" ".join(map(str, numbers)))
    parsers = [lambda: np.fromstring(file.read_text(), sep=" "), lambda: np.loadtxt(file)]
    return min(map(seconds, parsers))


def _outcome_file(game):
    payoffs = game.payoffs.T.reshape(-1, 3)
    rows = (payoffs if (payoffs % 1).any() else payoffs.astype(int)).tolist()
    outcomes = "".join(f'{{ "" {first}, {second}, {third} }}\n' for first, second, third in rows)
    indices = " ".join(map(str, range(1, len(rows) + 1)))
    header = f'NFG 1 R "" {{ "A" "B" "C" }} {{ {" ".join(map(str, game.shape))} }}\n'
    return f"{header}{{\n{outcomes}}}\n{indices}\n"


def _cases(folder, shape, kind):
    rng = np.random.default_rng(0)
    payoffs = rng.integers(0, 100, (3, *shape)) if kind == "integers" else rng.normal(size=(3, *shape))
    game, numbers = eq.FiniteGame(payoffs), payoffs.ravel().tolist()
    size = f"{game.profile_count:,} profiles, {kind}"

    def row(name, file, baseline):
        assert np.array_equal(eq.load_game(file).payoffs, payoffs)
        return Row(f"{name}, {size}", seconds(lambda: eq.load_game(file)), "s", baseline, "NumPy")

    baseline = _numpy_seconds(folder / "numbers", numbers)
    for suffix in [".nfg", ".gam"] + [".csv"] * (game.profile_count < 10**6):
        eq.save_game(game, folder / f"game{suffix}")
        yield row(suffix, folder / f"game{suffix}", baseline)
    (folder / "outcomes.nfg").write_text(_outcome_file(game))
    baseline = _numpy_seconds(folder / "numbers", [*numbers, *range(1, game.profile_count + 1)])
    yield row(".nfg by outcome", folder / "outcomes.nfg", baseline)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for shape in (10, 10, 10), (50, 50, 40), (100, 100, 100):
            for kind in "integers", "floats":
                yield from _cases(Path(folder), shape, kind)
