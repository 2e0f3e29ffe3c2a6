"""Tables that hold a matrix: the row player's payoffs, both players', or a league's results."""

import warnings

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io.names import counted, described
from eqlearn.io.tables import headings, leagues, observations
from eqlearn.io.tables.cells import split_cells
from eqlearn.io.tables.grid import LabelledMatrix, read_grid
from eqlearn.io.tables.options import TableOptions
from eqlearn.io.tables.sheet import Sheet
from eqlearn.queries.records import ProfileSummary

_OPTIONS = "costs", "counts", "symmetric", "pairs", "bounds", "sheet"


def read_matrix(sheet: Sheet, options: TableOptions) -> FiniteGame:
    options.allow_only(_OPTIONS, "a matrix")
    if split := split_cells(sheet, options):
        grids = list(map(read_grid, split.sheets))
        return (
            _record_game(grids, options, sheet.title)
            if split.are_tallies
            else bimatrix(grids, options, sheet.title)
        )
    if options.pairs:
        raise InputError("pairs=True needs two payoffs in each cell, such as (3, 0)")
    grid = read_grid(sheet)
    if options.counts:
        return _record_game([grid, grid._replace(matrix=grid.matrix.T)], options, sheet.title)
    is_tallied = all(any(map(mark.fullmatch, grid.columns)) for mark in (headings.WINS, headings.LOSSES))
    if is_tallied and not grid.is_league and options.symmetric is None:
        raise InputError(
            "the table looks like standings, which do not say who played whom; give a row for each match or "
            "pair, or pass symmetric=False for a zero-sum matrix"
        )
    return matrix_game(grid, options, sheet.title)


def bimatrix(grids: list[LabelledMatrix], options: TableOptions, title: str) -> FiniteGame:
    """Build the game in which each player has one of these tables."""
    for grid in grids:
        _require_full(grid, grid.matrix)
    first, second = (0 - grid.matrix if options.costs else grid.matrix for grid in grids[:2])
    if options.symmetric and not np.array_equal(first.T, second):
        raise InputError("symmetric=True, but the second player's table is not the first one's transposed")
    if options.symmetric:
        game = FiniteGame.symmetric(first, None, _labels(grids[0], shared=True), title)
    else:
        game = FiniteGame([first, second], None, _labels(grids[0]), title)
    return described(game, f"a matrix of both players' {'costs' if options.costs else 'payoffs'}")


def matrix_game(grid: LabelledMatrix, options: TableOptions, title: str = "") -> FiniteGame:
    """Build the game of which `grid` is the row player's table."""
    matrix, what = grid.matrix, "costs" if options.costs else "payoffs"
    is_square = len(matrix) == len(matrix.T)
    if is_square and options.symmetric is not False:
        matrix = _filled(grid, options)
        if np.isnan(matrix).any():
            return _unfinished_league(grid, matrix, title)
    _require_full(grid, matrix)
    even = leagues.even_result(matrix, leagues.NOISE) if is_square else None
    even = leagues.even_result(matrix) if is_square and even is None else even
    is_league = even is not None and len(matrix) > 1 and options.symmetric is not False
    if grid.is_league and not is_league and options.symmetric is None and not _are_indices(grid.rows):
        _question_zero_sum(matrix)
    payoffs = 0 - matrix if options.costs else matrix
    if options.symmetric:
        game = FiniteGame.symmetric(payoffs, None, _labels(grid, shared=True), title)
        return described(game, f"a symmetric game: either player has the row player's {what}")
    game = FiniteGame.zero_sum(
        payoffs, None, _labels(grid, is_league and not (grid.rows and grid.columns)), title
    )
    if is_league and (grid.is_league or not (grid.rows and grid.columns)):
        return described(game, f"a league of known results, zero-sum, in which {even:g} is even")
    return described(game, f"a zero-sum matrix of the row player's {what}")


def _filled(grid: LabelledMatrix, options: TableOptions) -> Floats:
    """Return a square table with what a league may leave out: self-play, and one triangle."""
    matrix, apart = grid.matrix.copy(), ~np.eye(len(grid.matrix), dtype=bool)
    stated, results = leagues.even_of_bounds(options.bounds), matrix[apart & ~np.isnan(matrix)]
    shown = leagues.even_result(np.where(apart, matrix, np.nan))
    are_whole = len(results) > 0 and results.min() >= 0 and results.max() > 1 and not (results % 1).any()
    if grid.is_league and not matrix.diagonal().any() and options.symmetric is None and stated is None:
        if are_whole and not _are_indices(grid.rows):
            raise _counts_or_payoffs()
        if shown in {0.5, 50}:
            warnings.warn(
                f"these are win rates, but the diagonal holds 0; it is taken as {shown:g}, an even result. "
                "To read it as a sure loss, pass symmetric=False",
                stacklevel=2,
            )
            np.fill_diagonal(matrix, shown)
    blank = np.isnan(matrix)
    if not blank.any():
        return matrix
    # A league leaves out whole parts. One empty cell among full rows is a slip.
    is_triangle = not (~blank & ~blank.T & apart).any()
    has_no_diagonal = blank.diagonal().all()
    _require_full(grid, np.where(np.where(apart, is_triangle | blank.T, has_no_diagonal), 0, matrix))
    even = stated if stated is not None else leagues.even_result(matrix)
    if even is None and is_triangle and has_no_diagonal and len(results):
        even = leagues.even_of_range(results)
    if even is not None:
        return leagues.completed(matrix, even)
    if is_triangle:
        raise leagues.unknown_even()
    _require_full(grid, np.where(apart, matrix, 0))
    raise InputError(
        "the diagonal is missing, and opposite results do not add up to a constant, which would settle it; "
        "fill in each action's payoff against itself"
        + ", or pass counts=True if each cell counts the row's wins against the column"
        * bool(are_whole)
    )


def _unfinished_league(grid: LabelledMatrix, matrix: Floats, title: str) -> FiniteGame:
    """Known payoffs cannot have gaps, so each result is taken for one observation."""
    first, second = (grid.rows[agent] for agent in np.argwhere(np.isnan(matrix))[0])
    cells, even = np.argwhere(np.triu(~np.isnan(matrix), 1)), float(matrix[0, 0])
    if not len(cells):
        raise InputError("the table holds no results")
    warnings.warn(
        f"{first!r} has no result against {second!r}, so the table is read as a log, with one game for each "
        "result; for narrower bounds, give wins and losses",
        stacklevel=2,
    )
    results = matrix[tuple(cells.T)][:, None]
    summary = observations.against(ProfileSummary(cells, np.ones(len(cells), np.int64), results, 0 * results))
    bounds = observations.opposed_bounds((0, 2 * even) if even > 0 and np.nanmin(matrix) >= 0 else None)
    names = observations.GameNames(None, _labels(grid, shared=True), title)
    game = observations.empirical_game(summary, names, bounds, even=even)
    return described(game, f"a league's results, with seats pooled: {observations.extent(game)}")


def _counts_or_payoffs() -> InputError:
    return InputError(
        "the cells could count wins or be payoffs; pass counts=True if each counts the row's wins against "
        "the column, symmetric=True if they are either player's payoffs, or symmetric=False if the game is "
        "zero-sum"
    )


def _question_zero_sum(matrix: Floats) -> None:
    """A table with the same actions on both sides is zero-sum if self-play is even, as among win rates."""
    diagonal = matrix.diagonal()
    if (diagonal != diagonal[0]).any():
        raise InputError(leagues.TWO_READINGS)
    empty, full = sorted((table[np.triu_indices_from(table, 1)] for table in (matrix, matrix.T)), key=np.any)
    if len(full) > 1 and not empty.any() and full.any() and (diagonal[0] in {0.5, 50} or 0 < full.min() < 1):
        raise InputError(
            "one triangle holds only 0; leave it blank if its results follow from the other's, or pass "
            "symmetric=False if these are payoffs"
        )
    if diagonal[0] not in {0.5, 50}:
        warnings.warn(f"{leagues.TWO_READINGS}. It is read as zero-sum", stacklevel=2)


def _record_game(grids: list[LabelledMatrix], options: TableOptions, title: str) -> FiniteGame:
    """Build a league from tables of wins, of losses, and perhaps of ties."""
    grid = grids[0]
    if len(grid.matrix) != len(grid.matrix.T) or (grid.rows and grid.columns and not grid.is_league):
        raise InputError("a matrix of wins needs the same agents as its rows and as its columns")
    tallies = np.nan_to_num([part.matrix for part in grids])
    if (tallies < 0).any() or (tallies % 1).any() or tallies.max() > 1e12:
        raise InputError("a matrix of wins needs whole numbers of games, of at least 0")
    orders = [[0, 1]] if len(tallies) == 2 else [[0, 1, 2], [0, 2, 1]] if tallies[2].any() else [[0, 1]]
    apart, played = ~np.eye(len(grid.matrix), dtype=bool), tallies.sum(axis=0) > 0
    twice = apart & played & played.T
    mirrored = [order for order in orders if (tallies[order[0]] == tallies[order[1]].T)[twice].all()]
    if len(orders) > 1 and len(mirrored) != 1:
        raise InputError(
            "the records could be wins-losses-ties or wins-ties-losses; give a row for each pair instead, "
            "with columns headed wins, losses and ties"
        )
    if not mirrored and not options.counts:
        raise InputError(
            "opposite cells do not mirror each other, so they may be the scores of single matches; pass "
            "counts=True if they are wins and losses in that seat, or pairs=True if they are payoffs"
        )
    cells = np.argwhere(apart & played & ~(np.tril(twice) & bool(mirrored)))
    summary = observations.tallied(cells, *tallies[(mirrored or orders)[0]][:, *cells.T])
    if not len(summary.counts):
        raise InputError("the table holds no games")
    names = observations.GameNames(None, _labels(grid, shared=True), title)
    game = observations.empirical_game(observations.against(summary), names, [[0, 1], [-1, 0]], even=0.5)
    return described(game, f"a league's wins and losses, with seats pooled: {observations.extent(game)}")


def _require_full(grid: LabelledMatrix, matrix: Floats) -> None:
    if np.isnan(matrix).any():
        raise grid.missing(*np.argwhere(np.isnan(matrix))[0])


def _labels(grid: LabelledMatrix, shared: bool = False) -> list[list[str]]:
    """Return each player's labels. If they are `shared`, those of either side serve for both."""
    rows, columns = grid.matrix.shape
    if shared and rows == columns and (grid.is_league or not (grid.rows and grid.columns)):
        return [grid.rows or grid.columns or list(counted(rows, 0))] * 2
    return [grid.rows or list(counted(rows, 0)), grid.columns or list(counted(columns, 0))]


def _are_indices(labels: list[str]) -> bool:
    return tuple(labels) in {counted(len(labels), 0), counted(len(labels), 1)}
