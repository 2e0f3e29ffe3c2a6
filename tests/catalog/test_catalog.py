import inspect
import json
import pickle
import re
import shutil

import numpy as np
import pytest

import eqlearn as eq
from eqlearn import catalog
from eqlearn.cli.sources import find_game
from eqlearn.queries.tables import all_profiles
from tests.simulators import answers
from tests.support import ROOT, run_cli


def pure(game, *actions):
    return [np.eye(count)[action] for count, action in zip(game.shape, actions, strict=True)]


@pytest.mark.parametrize("name", catalog.names())
def test_every_game_has_a_title_and_can_be_rebuilt_from_its_listing(name):
    defaults, about = catalog.summary(name)
    game, again = getattr(catalog, name)(), find_game(f"{name}:{defaults}".rstrip(":"))
    assert game.title
    assert np.array_equal(pickle.loads(pickle.dumps(game)).bounds, again.bounds)
    facts = json.loads(run_cli("info", name, "--json").stdout)
    assert (facts["kind"], facts["players"]) == (type(game).__name__, game.players)
    assert facts["constant_sum"] is not False or not about.startswith("Zero-sum")
    assert game.title in run_cli("info", name).stdout
    assert f"`{name}" in (ROOT / "docs" / "catalog.md").read_text()


@pytest.mark.parametrize("name", catalog.names())
@pytest.mark.parametrize("value", ["x", -3.5, np.nan, [1, 2], True])
def test_bad_parameters_are_named(name, value):
    builder = getattr(catalog, name)
    for parameter in inspect.signature(builder).parameters.keys() - {"rng"}:
        with pytest.raises(eq.InputError, match=parameter):
            builder(**{parameter: value})


@pytest.mark.parametrize(
    "spec",
    [
        "blotto:1000:100",
        "security:60:30",
        "random_game:40",
        "congestion:30",
        "random_zero_sum:1e6",
        "cournot:1e6",
    ],
)
def test_absurd_sizes_are_refused(spec):
    with pytest.raises(eq.InputError, match="limit"):
        catalog.by_name(spec)


@pytest.mark.parametrize(
    ("spec", "strategies"),
    [
        ("prisoners_dilemma", [[0, 1]] * 2),
        ("stag_hunt", [[3 / 4, 1 / 4]] * 2),
        ("chicken", [[2 / 3, 1 / 3]] * 2),
        ("battle_of_the_sexes", [[0.6, 0.4], [0.4, 0.6]]),
        ("coordination:3", [[6 / 11, 3 / 11, 2 / 11]] * 2),
        ("matching_pennies", [[0.5, 0.5]] * 2),
        ("rock_paper_scissors:2", [[0.25, 0.5, 0.25]] * 2),
        ("shapley", [[1 / 3] * 3] * 2),
        ("travellers_dilemma:5", [[1, 0, 0, 0]] * 2),
        ("public_goods:3:1", [[1, 0]] * 3),
        ("cournot:firms=3:demand=14:cost=2", [[3]] * 3),
        ("bilinear_saddle:0.3:-0.6", [[0.3], [-0.6]]),
        ("bandit:3", [[0, 0, 1]]),
    ],
)
def test_known_equilibria(spec, strategies):
    game = catalog.by_name(spec)
    assert eq.nash_gap(game, strategies).value < 1e-7
    moved = [np.roll(own, 1) if len(own) > 1 else [own[0] / 2] for own in strategies]
    if np.ptp(strategies[0]) == 0 and len(strategies[0]) > 1:
        moved = pure(game, 0, 0)
    assert eq.nash_gap(game, moved).value > 0.01


def test_known_values():
    assert eq.solve_ce(catalog.chicken()).welfare == pytest.approx(10.5)
    assert eq.solve_cce(catalog.shapley()).welfare == pytest.approx(1)
    assert eq.solve_zero_sum(catalog.blotto(6)).value == pytest.approx(0, abs=1e-9)
    assert eq.solve_zero_sum(catalog.blotto(7, 3, rival_coins=1)).value == pytest.approx(1)
    # Targets 3, 4 and 5 are guarded just enough to be equally tempting: sum(1 - v / k) = 1.
    assert eq.solve_zero_sum(catalog.security(5, 1)).value == pytest.approx(-2 / (1 / 3 + 1 / 4 + 1 / 5))
    points = eq.solve_zero_sum(catalog.random_saddle(4, rng=1)).strategies
    assert np.linalg.norm(points, axis=1) == pytest.approx(0.5, abs=1e-4)


def test_blotto_lists_every_split_once():
    game = catalog.blotto(5, 3)
    splits = {tuple(map(int, label.split("-"))) for label in game.action_labels[0]}
    assert len(splits) == 21
    assert set(map(sum, splits)) == {5}
    assert game.payoffs[0, game.action_labels[0].index("2-2-1"), game.action_labels[1].index("1-1-3")] == 1


def test_auctions_charge_what_they_say():
    profile = (slice(None), 2, 6, 4)
    assert catalog.first_price_auction().payoffs[profile] == pytest.approx([0, 0.1, 0])
    second = catalog.second_price_auction()
    assert second.payoffs[profile] == pytest.approx([0, 0.3, 0])
    assert eq.nash_gap(second, pure(second, 5, 7, 9)).value < 1e-12
    rng, tie = np.random.default_rng(0), np.array([[4, 1, 4]])
    assert answers(catalog.all_pay_auction(3), tie, rng)[0] == pytest.approx([-0.1, -0.1, 0.1])
    noisy = answers(catalog.noisy_auction(3), tie.repeat(20_000, axis=0), rng)
    assert noisy.mean(axis=0) == pytest.approx([0.05, 0, 0.25], abs=1e-3)
    assert np.ptp(noisy[:, 0]) == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize("spec", ["noisy_auction:2:3", "all_pay_auction:2:3", "commute:3:2", "duel:4"])
def test_simulators_come_close_to_their_bounds(spec):
    game = catalog.by_name(spec)
    payoffs = answers(game, all_profiles(game.shape).repeat(500, axis=0), np.random.default_rng(0))
    assert np.ptp(payoffs) > 0.5 * game.ranges.max()


def test_the_duel_has_the_silent_duels_means():
    payoffs = answers(catalog.duel(10), np.tile([2, 7], (100_000, 1)), np.random.default_rng(0))
    assert payoffs.mean(axis=0) == pytest.approx(np.array([1, -1]) * (0.3 - 0.7 * 0.8), abs=0.01)


def test_congestion_is_least_where_rosenthals_potential_is():
    game = catalog.congestion(4, 3)
    loads = (all_profiles(game.shape)[:, :, None] == range(3)).sum(axis=1)
    best = all_profiles(game.shape)[(loads * (loads + 1) @ [1, 2, 3]).argmin()]
    assert eq.nash_gap(game, pure(game, *best)).value == 0
    assert game.payoffs[:, 0, 2, 2, 1].tolist() == [-1, -6, -6, -2]


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.8])
def test_random_payoffs_have_their_correlation(correlation):
    covariance = np.cov(catalog.random_game(3, 25, correlation).payoffs.reshape(3, -1))
    assert covariance == pytest.approx(correlation + (1 - correlation) * np.eye(3), abs=0.04)


def test_networks_have_their_degree_and_follow_their_seed():
    assert len(catalog.zero_sum_polymatrix(30, degree=6).edges) == 180
    assert len(catalog.random_polymatrix(4, degree=9).edges) == 12
    assert len(catalog.zero_sum_ring(7).edges) == 14
    first, same, other = (catalog.random_polymatrix(rng=seed).bounds for seed in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("bloto", "did you mean blotto"),
        ("pennies", "did you mean matching_pennies"),
        ("zzz", "lists the catalog"),
        ("names", "no file or catalog game"),
        ("blotto:coin=3", "blotto:coins=5"),
        ("blotto:coins=3:coins=4", "twice"),
        ("chicken:2", "no parameters"),
        ("blotto.nfg", "cannot read"),
        ("mine.py:", "as in mine.py:game"),
        ("cournot:cost=nan", "cost must be a finite number, not nan"),
    ],
)
def test_a_near_miss_gets_help(source, message):
    result = run_cli("info", source)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_file_wins_over_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_game("Matching-Pennies").shape == (2, 2)
    (tmp_path / "blotto").mkdir()
    assert find_game("blotto").shape == (21, 21)
    (tmp_path / "chicken").write_text("1 2")
    with pytest.raises(eq.InputError, match="must end in"):
        find_game("chicken")


def test_info_lists_the_catalog():
    assert list(json.loads(run_cli("info", "--json").stdout)) == catalog.names()
    assert "blotto:coins=5" in run_cli("info").stdout


def test_info_keeps_labels_as_text(tmp_path):
    game = eq.FiniteGame(np.ones((3, 1, 1, 1)), ["\x1b[2J", "[bold]", "c"], [["\x07"]] * 3, "\x1b]0;")
    eq.save_game(game, tmp_path / "odd.json")
    shown = run_cli("info", tmp_path / "odd.json").stdout
    assert shown.replace("\n", "").isprintable()
    assert "[bold]" in shown
    assert "constant-sum" in shown


FILES = sorted(path for path in (ROOT / "games").glob("*.*") if path.suffix != ".md")
GAMES = [path for path in FILES if "-play" not in path.name and path.suffix != ".pl"]


def test_the_games_folder_lists_its_files():
    listed = re.findall(r"\| `(\S+)` \|", (ROOT / "games" / "README.md").read_text())
    assert sorted(listed) == [path.name for path in FILES]


@pytest.mark.parametrize("path", GAMES, ids=lambda own: own.name)
def test_every_file_loads_and_plays(path):
    if path.with_suffix(".pl").exists() and not shutil.which("perl"):
        pytest.skip("needs Perl")
    source = f"{path}:game" if path.suffix == ".py" else str(path)
    game = find_game(source)
    payoffs = eq.simulate(game, 50, rng=0).payoffs
    assert ((game.bounds[:, 0] <= payoffs) & (payoffs <= game.bounds[:, 1])).all()
    assert type(game).__name__ in run_cli("info", source).stdout
    assert json.loads(run_cli("info", source, "--json").stdout)["players"] == game.players
