import dataclasses
from xml.etree import ElementTree

import matplotlib
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

import eqlearn as eq
from eqlearn import plots
from eqlearn.plots.region import outline
from eqlearn.plots.saving import rendered
from eqlearn.plots.text import literal
from tests.labelled import AWKWARD, CHICKEN, awkward_game, network, played
from tests.support import random_game, seeds


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn_text(draw):
    """The strings in the finished figure. Mathematics would come out as separate glyphs."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        svg = ElementTree.fromstring(rendered(draw, "svg"))
    return "\n".join(node.text or "" for node in svg.iter("{http://www.w3.org/2000/svg}text"))


def area(corners):
    x, y = corners.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def test_a_plot_makes_its_own_axes():
    ax = plots.convergence(played(CHICKEN))
    assert ax is pyplot.gca()
    pyplot.close(ax.figure)


def test_convergence_draws_each_gap_in_its_range_over_replicas(ax):
    history = played(CHICKEN).history
    assert plots.convergence(played(CHICKEN), ax) is ax
    curves = history.cce_gap.mean, history.nash_gap.mean, history.pooled_gap
    assert np.array_equal([line.get_ydata() for line in ax.lines], curves)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*history.cce_gap.low, *history.cce_gap.high}


@pytest.mark.parametrize(("values", "scale"), [([1, 1e-17], "log"), ([1, -1], "linear")])
def test_the_scale_shows_negative_values_and_ignores_rounding(ax, values, scale):
    run = played(CHICKEN)
    tracked = {"mine": np.repeat(values, [1, len(run.history.rounds) - 1])}
    plots.convergence(dataclasses.replace(run, history=dataclasses.replace(run.history, tracked=tracked)), ax)
    assert ax.get_yscale() == scale
    assert (ax.get_ylim()[0] > 1e-6) == ("mine (ends at 0)" in ax.lines[-1].get_label()) == (scale == "log")


def test_two_actions_each_share_a_square(ax):
    run = played(CHICKEN)
    plots.strategy_paths(CHICKEN, run, ax=ax, iterates=True)
    assert np.array_equal(ax.lines[0].get_xydata().T, [own[:, 0] for own in run.history.iterates])


def test_three_actions_are_the_barycentric_coordinates_in_a_triangle(ax):
    game = random_game((2, 3))
    plots.strategy_paths(game, played(game), "Player 1", ax)
    corners = np.array([label.xy for label in ax.texts])
    (path,) = (line.get_xydata() for line in ax.lines if line.get_label() == "Player 1")
    assert path == pytest.approx(played(game).history.strategies[1] @ corners)


def test_many_actions_are_all_drawn_and_the_likeliest_named(ax):
    game = random_game((30, 2))
    plots.strategy_paths(game, played(game), ax=ax)
    names = [text.get_text() for text in ax.get_legend().texts]
    assert sum(line.get_ydata() for line in ax.lines) == pytest.approx(1)
    assert (names[-1], str(played(game).strategies[0].argmax()) in names) == ("(23 others)", True)


def test_a_heat_map_is_the_marginal_of_its_pair(ax):
    table = np.random.default_rng(0).dirichlet(np.ones(24)).reshape(2, 3, 4)
    plots.joint_distribution(random_game((2, 3, 4)), table, (2, 0), ax)
    assert np.allclose(ax.images[0].get_array(), table.sum(axis=1).T)


def test_a_large_heat_map_loses_no_probability(ax):
    table = np.random.default_rng(0).dirichlet(np.ones(2000)).reshape(40, 50)
    cells = plots.joint_distribution(random_game((40, 50)), table, ax=ax).images[0].get_array()
    assert (cells.shape, cells.sum()) == ((20, 20), pytest.approx(1))


def test_bars_add_up_repeated_profiles(ax):
    joint = eq.JointDistribution([[0, 1, 0], [1, 1, 1], [0, 1, 0]], [0.3, 0.4, 0.3], (2, 2, 2))
    plots.joint_distribution(random_game((2, 2, 2)), joint, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.6, 0.4])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0, 1, 0", "1, 1, 1"]


def test_long_profiles_are_named_by_what_sets_them_apart(ax):
    game, profiles = eq.catalog.commute(20, 3), np.zeros((3, 20), int)
    profiles[1, 9] = profiles[2, 10] = 2
    plots.joint_distribution(game, eq.JointDistribution(profiles, [0.6, 0.3, 0.1], game.shape), ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["(nobody)", "Driver 10: Road 3", "Driver 11: Road 3"]


def test_the_region_of_chicken_has_its_four_known_corners(ax):
    plots.payoff_region(CHICKEN, played(CHICKEN), ax=ax)
    corners = {tuple(corner) for corner in ax.patches[1].get_xy().round(6)}
    assert corners == {(7, 2), (5.25, 5.25), (2, 7), (3.6, 3.6)}
    assert np.array_equal(ax.lines[0].get_xydata()[-1], played(CHICKEN).payoffs)


def test_a_region_of_one_point_is_marked(ax):
    plots.payoff_region(eq.FiniteGame.zero_sum([[3, -1], [-1, 1]]), ax=ax)
    assert ax.lines[0].get_xydata()[0] == pytest.approx([1 / 3, -1 / 3])


@given(seeds)
def test_an_outline_is_the_convex_hull(seed):
    points = np.random.default_rng(seed).random((30, 2))
    corners = outline(lambda direction: points[(points @ direction).argmax()])
    assert area(corners) == pytest.approx(ConvexHull(points).volume, abs=1e-4)


@pytest.mark.parametrize("graph", [nx.path_graph(5), nx.cycle_graph(400), nx.empty_graph(400)])
def test_nodes_are_coloured_by_their_gains(ax, graph):
    game = network(graph)
    mixed = list(np.random.default_rng(0).dirichlet([1, 1], game.players))
    dots = plots.network_gaps(game, mixed, ax).collections[1]
    assert np.array_equal(dots.get_array(), np.sort(eq.nash_gap(game, mixed).per_player))
    assert len(np.unique(dots.get_offsets(), axis=0)) == game.players


def test_given_positions_place_the_worst_player(ax):
    game, joint = network(nx.path_graph(3)), np.full((2, 2, 2), 1 / 8)
    dots = plots.network_gaps(game, joint, ax, positions={i: (i, 0) for i in range(3)}).collections[1]
    assert dots.get_offsets()[-1, 0] == eq.cce_gap(game, joint).per_player.argmax()


def test_outstanding_feedback_levels_off_at_the_delay():
    first, second = Figure().subplots(2)
    plots.outstanding(played(CHICKEN), first)
    assert [line.get_ydata()[-1] for line in first.lines] == [4, 4 + 5, 199]
    plots.feedback(played(CHICKEN), second)
    assert [bar.get_width() * 200 for bar in second.patches] == pytest.approx([195, 190, 0, 0, 5, 10])


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_are_drawn_as_they_stand(label):
    game, graph = awkward_game(label), nx.path_graph([label, "other"])
    run = played(game)
    tracked = dataclasses.replace(
        run, history=dataclasses.replace(run.history, tracked={label: run.history.rounds})
    )
    drawings = [
        (1, lambda ax: plots.convergence(tracked, ax)),
        (1, lambda ax: plots.regret(run, ax)),
        (2, lambda ax: plots.strategy_paths(game, run, ax=ax)),
        (3, lambda ax: plots.joint_distribution(game, run, ax=ax)),
        (3, lambda ax: plots.strategies(game, [[1, 0, 0]] * 2, ax)),
        (1, lambda ax: plots.payoff_region(game, ax=ax)),
        (1, lambda ax: plots.network_gaps(network(graph), [[1, 0]] * 2, ax)),
        (1, lambda ax: plots.outstanding(run, ax)),
        (1, lambda ax: plots.feedback(run, ax)),
    ]

    def draw_all(ax):
        ax.figure.set_layout_engine("none")  # One figure without a layout is many times quicker.
        for _, draw in drawings:
            draw(ax.figure.add_subplot())

    assert drawn_text(draw_all).count(label) == sum(count for count, _ in drawings)


def test_labels_follow_the_settings_for_text():
    assert literal("a\nb" + "c" * 40, 9) == "a\\nb…cccc"
    with matplotlib.rc_context({"text.usetex": True}):
        assert literal(r"\x{5%_$}") == r"\textbackslash{}x\{5\%\_\$\}"
    with matplotlib.rc_context({"text.parse_math": False}):
        assert literal("$5") == "$5"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.convergence(CHICKEN), "needs the Run"),
        (lambda: plots.strategy_paths(random_game((3, 3)), played(CHICKEN)), r"shape \(2, 2\)"),
        (lambda: plots.strategy_paths(CHICKEN, played(CHICKEN), "Nobody"), "no player 'Nobody'"),
        (lambda: plots.payoff_region(CHICKEN, players=(0, 0)), "2 different players"),
        (lambda: plots.payoff_region(CHICKEN, np.eye(2) / 2), "with payoffs"),
        (lambda: plots.joint_distribution(CHICKEN, np.eye(2)), "sum to 1"),
        (lambda: plots.network_gaps(CHICKEN, played(CHICKEN)), "PolymatrixGame"),
        (
            lambda: plots.network_gaps(network(nx.path_graph(2)), np.eye(2) / 2, positions={0: (0, 0)}),
            "for 1",
        ),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(draw, message):
    before = pyplot.get_fignums()
    with pytest.raises(eq.InputError, match=message):
        draw()
    assert pyplot.get_fignums() == before
