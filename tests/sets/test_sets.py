import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.engine.match import Match
from eqlearn.sets import Ball, Box, Polytope, Simplex
from tests.convex_support import KINDS, interpreted, random_set  # noqa: F401
from tests.naive.convex import project
from tests.support import seeds

CUBE = np.vstack([np.eye(3), -np.eye(3)])
AWKWARD = {
    "box with a flat axis": (Box([1e9, -1e-9, 7], [1e9 + 1, 1e-9, 7]), 2),
    "one point": (Box([2, 3], [2, 3]), 0),
    "far, tiny ball": (Ball([1e6, -1e6], 1e-3), 2),
    "ball of radius 0": (Ball([1, 2], 0), 0),
    "one vertex": (Simplex(1), 0),
    "large simplex": (Simplex(30), 29),
    "badly scaled polytope": (Polytope(CUBE, [1e6 + 1e-3, 1e-8, 1e8, -1e6, 0, 0]), 3),
    "polytope with a flat axis": (Polytope(CUBE, [1, 0.3, 1, 0, -0.3, 0]), 2),
    "plane by two inequalities": (Polytope([*-np.eye(3), [1, 2, 3], [-1, -2, -3]], [0, 0, 0, 1, -1]), 2),
    "thin diagonal slab": (Polytope([[1, -1], [-1, 1], [1, 1], [-1, -1]], [1e-7, 1e-7, 5, 3]), 2),
    "pinched to a point": (Polytope([[-1, 0], [0, -1], [1, 1], [0, 0]], [-1, -2, 3, 0]), 0),
    "triangle in mixed units": (Polytope([[-1, 0], [0, -1], [1e-9, 1e9]], [0, 0, 1]), 2),
}


@given(st.sampled_from(KINDS), st.integers(1, 4), seeds, st.sampled_from([0.5, 3, 100]))
def test_projection_finds_the_nearest_position(kind, size, seed, reach):
    rng = np.random.default_rng(seed)
    region = random_set(kind, rng, size)
    before = rng.normal(0, reach, (region.dimension, 3))
    after = before.copy()
    region.geometry(3).project(range(3), after)
    for start, end in zip(before.T, after.T, strict=True):
        assert end == pytest.approx(project(region.faces, start), abs=1e-9)


def test_projection_copes_with_many_faces_through_one_vertex():
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    sides = np.column_stack([np.cos(angles), np.sin(angles), np.ones(8)])
    pyramid = Polytope([*sides, *sides, [0, 0, -1]], [1] * 16 + [0])
    for start in np.random.default_rng(0).normal([0, 0, 6], 2, (6, 3)):
        nearest = project(pyramid.faces[8:], start)
        assert pyramid.point_at(start) == pytest.approx(pyramid.center + pyramid.basis @ nearest, abs=1e-9)


@pytest.mark.parametrize(("region", "dimension"), AWKWARD.values(), ids=AWKWARD)
def test_a_frame_is_round_and_as_large_as_its_set(region, dimension):
    assert region.dimension == dimension
    assert region.diameter <= 3 * dimension + 2
    directions = np.random.default_rng(0).normal(size=(20, dimension))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    assert region.contains(region.center + directions @ region.basis.T).all()
    if dimension:
        outside = region.center + 1.01 * region.outer_radius * directions @ region.basis.T
        assert not region.contains(outside).any()


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("region", [region for region, _ in AWKWARD.values()], ids=AWKWARD)
@pytest.mark.parametrize(
    "learner",
    [eq.learners.Fkm(), eq.learners.Fkm(30.0, 0.01), eq.learners.Gold(), eq.learners.GradientDescent()],
)
def test_every_played_point_is_feasible(region, learner):
    slope = np.random.default_rng(1).normal(size=region.size)
    game = eq.ConvexGame.quadratic(0, [slope], [region])
    match = Match(game, 25, learner, delays=2, rng=0)
    match.play_until(25)
    cloud = match.distribution()
    assert region.contains(cloud.profiles, tolerance=1e-12).all()
    payoffs = game.query(cloud.profiles, None)
    assert game.bounds[0, 0] <= payoffs.min() <= payoffs.max() <= game.bounds[0, 1]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Box([0, 2], [1, 1]), "empty: on axis 1"),
        (lambda: Box(0, np.inf), "high must be finite"),
        (lambda: Box([0, 0], [1, 1, 1]), "low has 2 entries"),
        (lambda: Box([], []), "low must list"),
        (lambda: Ball([0], -1), "empty"),
        (lambda: Ball([0, 0], [1, 1]), "one number"),
        (lambda: Simplex(0), "at least 1"),
        (lambda: Polytope([[1], [-1]], [0, -1]), "empty"),
        (lambda: Polytope([[0], [1], [-1]], [-1, 1, 1]), "empty"),
        (lambda: Polytope([[1, 0], [-1, 0], [0, -1]], [1, 1, 0]), "unbounded.*coordinate 1 from above"),
        (lambda: Polytope([[0, 0]], [1]), "unbounded"),
        (lambda: Polytope([[1, 0]], [1, 2]), "a row for each"),
    ],
)
def test_a_bad_set_is_refused(build, message):
    with pytest.raises(eq.InputError, match=message):
        build()
