"""The game of a matrix: the row player's payoffs, both players', or a league's results."""

import re
import warnings
from dataclasses import replace

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.games.finite import FiniteGame
from eqlearn.io import observations
from eqlearn.io.names import counted, described
from eqlearn.io.tables import headings, layouts, leagues
from eqlearn.io.tables.grid import Grid, read_grid
from eqlearn.io.tables.headings import SUBJECT
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.pairs import split_cells
from eqlearn.io.tables.sheet import Sheet
from eqlearn.queries.records import ProfileSummary

_VERSUS = re.compile(r"(?i)^vs\.?[ _]+(?=\S)")
_AGAINST = re.compile(r"(?i)\b(?:against|vs|versus|over|beat\w*)\b")
_COLUMN = re.compile(r"(?i)\bcol(?:umn)?(?:'s| player| agent| model| team| wins|\s*$)")


def read_matrix(sheet: Sheet, options: TableOptions) -> FiniteGame:
    options.allow_only(["costs", "counts", "symmetric", "pairs", "bounds", "sheet"], "a matrix")
    if options.symmetric is not False and all(map(_VERSUS.match, sheet.top[1:])):
        sheet = replace(sheet, columns=[[_VERSUS.sub("", top), *cells] for top, *cells in sheet.columns])
    parts, tally_form = split_cells(sheet, options)
    if parts and not tally_form:
        return read_blocks(parts, options)
    if options.pairs:
        raise InputError("pairs=True needs two payoffs in each cell, such as (3, 0)")
    if options.symmetric is None and not (options.counts or parts):
        layouts.question_log(sheet)
    grid, *others = map(read_grid, parts or [sheet])
    is_turned = _is_by_column(sheet.axes or grid.corner, options)
    if not is_turned:
        _question_caption(grid, options, is_shared=True)
    if parts or options.counts:
        if any(part.matrix.shape != grid.matrix.shape for part in others) or not grid.may_be_league:
            raise InputError("a matrix of wins needs the same agents as its rows and as its columns")
        tables = [grid.matrix, *([part.matrix for part in others] or [grid.matrix.T])]
        tallies = np.nan_to_num([table.T if is_turned or options.costs else table for table in tables])
        return _tallied_league(grid, tallies, tally_form, options)
    if options.symmetric is None and _has_own_names(grid):
        _question_filler(grid.matrix)
        grid = _with_self_play_settled(grid, options)
    may_fill = options.symmetric is not False and np.isnan(grid.matrix).any()
    may_be_games = options.counts is None and np.isnan(grid.matrix.diagonal()).all()  # As in a cross-table.
    grid = grid._replace(matrix=_filled(grid, options) if may_fill else grid.full())
    grid = Grid(grid.matrix.T, grid.columns, grid.rows, sheet) if is_turned else grid
    are_games = (
        may_be_games and np.isin(grid.matrix, [0, 0.5, 1]).all() and (grid.matrix + grid.matrix.T == 1).all()
    )
    return (_observed_league if are_games or np.isnan(grid.matrix).any() else _known_game)(grid, options)


def _is_by_column(corner: str, options: TableOptions) -> bool:
    """Whether a corner such as `loser \\ winner` gives the results to the columns. Ask if it only may."""
    down, across, *_ = *map(str.strip, re.split(r"(?i)[\\/]|\bvs\b", corner)), ""
    is_rival = bool(headings.LOSER.search(down) or headings.OPPONENT.match(down))
    is_second = bool(across) and headings.usual_seat(headings.words_of(down)) == 1
    is_paid = headings.WINNER.search(across) or (SUBJECT.fullmatch(across) and not SUBJECT.search(down))
    is_evident = is_rival and "\\" in corner and not headings.OPPONENT.search(across)
    if is_evident and options.costs:
        raise InputError(f"{corner!r} already gives the results to the columns; remove it, or costs=")
    if (is_rival or is_second or is_paid) and not is_evident and options.costs is None:
        readings = "costs=True if so", "costs=False if they are the row's"
        raise ambiguity(f"by {corner!r}, the cells may be the column's results", *readings)
    return is_evident and options.costs is None


def _question_caption(grid: Grid, options: TableOptions, is_shared: bool) -> None:
    """Refuse cells that a title or corner calls costs or, if one table is shared, the column's results."""
    for text in (grid.sheet.caption, grid.corner) if options.costs is None else ():
        subject = _AGAINST.split(text)[0]
        is_of_column = is_shared and _COLUMN.search(subject) and not re.search(r"(?i)\brows?\b", subject)
        if is_of_column or headings.tells_of_costs(text):
            cause = f"by {text[:80]!r}, the cells may be " + ("the column's" if is_of_column else "costs")
            raise ambiguity(cause, "costs=True if so", "costs=False if they are the row's payoffs")


def read_blocks(sheets: list[Sheet], options: TableOptions) -> FiniteGame:
    """Build the game in which each player has one of these tables."""
    grid, other = map(read_grid, sheets[:2])
    _question_caption(grid, options, is_shared=False)
    first, second = (0 - table.full() if options.costs else table.full() for table in (grid, other))
    if options.symmetric and not np.array_equal(first.T, second):
        raise InputError("symmetric=True, but the second player's table is not the first one's transposed")
    if options.symmetric:
        game = FiniteGame.symmetric(first, *grid.names(shared=True))
    else:
        game = FiniteGame([first, second], *grid.names(shared=False))
    return described(game, f"a matrix of both players' {'costs' if options.costs else 'payoffs'}")


def _known_game(grid: Grid, options: TableOptions) -> FiniteGame:
    matrix, what = grid.matrix, "costs" if options.costs else "payoffs"
    payoffs = 0 - matrix if options.costs else matrix
    if options.symmetric:
        game = FiniteGame.symmetric(payoffs, *grid.names(shared=True))
        return described(game, f"a symmetric game: either player has the row player's {what}")
    if options.symmetric is None and len(matrix) > 1 and grid.may_be_league:
        if (even := leagues.even_result(matrix, leagues.NOISE)) is not None:
            game = FiniteGame.zero_sum(payoffs, *grid.names(shared=not grid.is_league))
            return described(game, f"a league of known results, zero-sum, in which {even:g} is even")
        if _has_own_names(grid) and {*matrix.diagonal()} not in ({0.5}, {50}):  # Or these are win rates.
            doubt = ambiguity(leagues.NO_LEAGUE, *leagues.SYMMETRIC_OR_NOT)
            if np.ptp(matrix.diagonal()):
                raise doubt
            warnings.warn(f"{doubt}. It is read as zero-sum", stacklevel=2)
    kinds = headings.kinds_of(grid.columns, [False] * len(grid.columns))
    if options.symmetric is None and {"wins", "losses"} <= set(kinds) and not grid.is_league:
        raise ambiguity("these look like standings, which do not say who played whom", layouts.AS_MATRIX)
    game = FiniteGame.zero_sum(payoffs, *grid.names(shared=False))
    return described(game, f"a zero-sum matrix of the row player's {what}")


def _has_own_names(grid: Grid) -> bool:
    """Whether both sides have the same labels, and those do more than count."""
    return grid.is_league and tuple(grid.rows) not in {counted(len(grid.rows), first) for first in (0, 1)}


def _question_filler(matrix: Floats) -> None:
    """Refuse win rates of which one triangle holds a single number that may stand for a blank."""
    triangles = (table[np.triu_indices_from(table, 1)] for table in (matrix, matrix.T))
    if len(matrix) < 3 or np.isnan(matrix).any() or np.ptp(matrix.diagonal()):
        return
    filler, results = sorted(triangles, key=lambda cells: (np.ptp(cells), cells.any()))
    are_rates = matrix[0, 0] in {0.5, 50} or 0 < results.min() < 1
    is_league = not np.ptp(filler + results) and filler[0] + results[0] in {1, 100}
    if are_rates and not np.ptp(filler) and filler[0] in {0, matrix[0, 0]} and not is_league:
        cause = f"one triangle holds only {filler[0]:g}, and should be blank if it follows from the other"
        raise ambiguity(cause, "symmetric=False if these are payoffs")


def _with_self_play_settled(grid: Grid, options: TableOptions) -> Grid:
    """Question a diagonal of zeros among counts of wins, and take a filler for self-play among win rates."""
    apart = np.where(np.eye(len(grid.matrix)), np.nan, grid.matrix)
    results, diagonal = apart[~np.isnan(apart)], grid.matrix.diagonal()
    if options.bounds is not None:  # They say what self-play is, whatever number stands in for it.
        is_league = leagues.even_result(apart, bounds=options.bounds) is not None
        return grid._replace(matrix=apart) if is_league and (diagonal == diagonal[0]).all() else grid
    is_outside = len(results) and diagonal[0] < 0 <= results.min()
    if not len(results) or (diagonal != diagonal[0]).any() or (diagonal[0] and not is_outside):
        return grid
    even = None if results.max() > 1 and np.isnan(apart + apart.T).all() else leagues.even_result(apart)
    if results.min() >= 0 and results.max() > 1 and not (results % 1).any():
        as_wins = "counts=True if each counts the row's wins against the column"
        as_scores = [f"bounds=(0, {2 * even:g}) if it is a result out of {2 * even:g}"] if even else []
        cause = "the cells could count wins or, only if self-play really pays 0, be payoffs"
        raise ambiguity(cause, as_wins, *as_scores, *leagues.SYMMETRIC_OR_NOT)
    if even not in (0.5, 5, 50):
        return grid
    cause = f"these look like win rates, but the diagonal holds {diagonal[0]:g}, which is taken as {even:g}"
    readings = "symmetric=False if it is a sure loss", "bounds=(-1, 1) or the like if these are margins"
    warnings.warn(str(ambiguity(cause, *readings)), stacklevel=2)
    return grid._replace(matrix=apart)


def _filled(grid: Grid, options: TableOptions) -> Floats:
    """Return a square table with what a league may leave out: self-play, and one triangle."""
    blank, apart = np.isnan(grid.matrix), ~np.eye(len(grid.matrix), dtype=bool)
    if blank[apart].all():
        raise InputError("the table holds no results")
    # A league leaves out whole parts. One empty cell among full rows is a slip.
    grid.full(but=np.where(apart, (blank | blank.T)[apart].all() | blank.T, blank.diagonal().all()))
    is_stated = options.bounds is not None
    even = leagues.even_of_bounds(options.bounds) if is_stated else leagues.even_result(grid.matrix)
    if even is None:
        grid.full(but=~apart)
        cause = f"the diagonal is missing, and does not follow from the rest: {leagues.NO_LEAGUE}"
        as_wins = "counts=True if each cell counts the row's wins against the column"
        raise ambiguity(cause, leagues.AS_SCORES, as_wins)
    return leagues.completed(grid.matrix, even)


def _observed_league(grid: Grid, options: TableOptions) -> FiniteGame:
    """Take each result for one observation. Known payoffs cannot have gaps."""
    for first, second in np.argwhere(np.isnan(grid.matrix))[:1]:
        warnings.warn(
            f"{grid.rows[first]!r} has no result against {grid.rows[second]!r}, so the table is read as a "
            "log, with one game for each result; for narrower bounds, give wins and losses",
            stacklevel=2,
        )
    matrix = 0 - grid.matrix if options.costs else grid.matrix
    cells, even = np.argwhere(np.triu(~np.isnan(matrix), 1)), float(matrix[0, 0])
    results = matrix[tuple(cells.T)][:, None]
    summary = ProfileSummary(cells, np.ones(len(cells), np.int64), results, 0 * results)
    bounds = sorted((0, 2 * even)) if even and np.nanmin(even * matrix) >= 0 else None
    return observations.league_log(summary, grid.names(shared=True), even, bounds, "results")


def _tallied_league(grid: Grid, tallies: Floats, form: str, options: TableOptions) -> FiniteGame:
    """Build a league from tables of wins, of losses or games, and perhaps of ties."""
    games = tallies[1] if form == "slash" else tallies.sum(axis=0)  # A tie may be half a win for each.
    if (tallies < 0).any() or (tallies % 0.5).any() or (games % 1).any() or tallies.max() > 1e12:
        raise InputError("a matrix of wins needs whole numbers of games, of at least 0")
    played = (tallies.sum(axis=0) > 0) & ~np.eye(len(grid.matrix), dtype=bool)
    if not played.any():
        raise InputError("the table holds no games")
    readings, twice = [tallies], played & played.T
    if tallies[2:].any():
        readings.append(tallies[[0, 2, 1]])
    elif form == "slash" and (tallies[0] <= tallies[1]).all():
        readings.append(np.array([tallies[0], tallies[1] - tallies[0]]))
    mirrored = [reading for reading in readings if (reading[0] == reading[1].T)[twice].all()]
    if len(readings) > 1 and len(mirrored) != 1:
        ways = "wins/losses or wins/games" if form == "slash" else "wins-losses-ties or wins-ties-losses"
        raise InputError(
            f"the records could be {ways}, and the opposite cells do not show which; give a row for each "
            "pair instead, with columns headed wins, losses and any ties"
        )
    if not mirrored and not options.counts:
        cause = "opposite cells do not mirror each other, so they may be the scores of single matches"
        raise ambiguity(cause, "counts=True for wins and losses in that seat", "pairs=True for payoffs")
    cells = np.argwhere(played & ~(np.tril(twice) & bool(mirrored)))
    summary = observations.tallied(cells, *(mirrored or readings)[0][:, *cells.T])
    return observations.league_log(summary, grid.names(shared=True), 0.5, (0, 1), "wins and losses")
