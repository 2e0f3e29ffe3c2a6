"""The game of a matrix: the row player's payoffs, both players', or a league's results."""

import re
from dataclasses import replace

import numpy as np

from eqlearn.core.arrays import Array, Floats
from eqlearn.core.errors import InputError
from eqlearn.core.spreads import RATE_ROUNDING
from eqlearn.games.finite import FiniteGame
from eqlearn.io import observations
from eqlearn.io.names import counted, described, left_out
from eqlearn.io.tables import headings, layouts, leagues
from eqlearn.io.tables.grid import Grid, read_grid
from eqlearn.io.tables.options import TableOptions, ambiguity
from eqlearn.io.tables.pairs import split_cells
from eqlearn.io.tables.sheet import Sheet
from eqlearn.queries.records import ProfileSummary

_VERSUS = re.compile(r"(?i)^vs\.?[ _]+(?=\S)")
_AS_WINS = "counts=True if each cell counts the row's wins against the column"


def read_matrix(sheet: Sheet, options: TableOptions) -> FiniteGame:
    options.allow_only(
        ["costs", "winner", "counts", "symmetric", "pairs", "labels", "verbatim", "bounds", "sheet"],
        "a matrix",
    )
    if options.symmetric is not False and all(map(_VERSUS.match, sheet.top[1:])):
        sheet = replace(sheet, columns=[[_VERSUS.sub("", top), *cells] for top, *cells in sheet.columns])
    parts, tally_form = split_cells(sheet, options)
    if options.winner and (tally_form != "dash" or options.counts):
        raise InputError("winner=True needs the score of a match in each cell, such as 2-1, and no counts=")
    if parts and not tally_form:
        return read_blocks(parts, options)
    if options.pairs:
        raise InputError("pairs=True needs two payoffs in each cell, such as (3, 0)")
    if options.symmetric is None and not (options.counts or options.labels or parts):
        layouts.question_log(sheet)
    grid, *others = (read_grid(part, options) for part in parts or [sheet])
    game = _game(grid, others, tally_form, options)
    return described(game, "; ".join([game.reading, *left_out(grid.sheet.left_out)]))


def _game(grid: Grid, others: list[Grid], tally_form: str, options: TableOptions) -> FiniteGame:
    """Build a game from a matrix. If its cells are records, `others` has the rest of their numbers."""
    if not (is_turned := _is_by_column(grid, options)):
        _question_direction(grid, options, is_shared=True)
    if others or options.counts:
        if any(part.matrix.shape != grid.matrix.shape for part in others) or not grid.may_be_league:
            raise InputError("a matrix of wins needs the same agents as its rows and as its columns")
        tables = [grid.matrix, *([part.matrix for part in others] or [grid.matrix.T])]
        tallies = np.nan_to_num([table.T if is_turned or options.costs else table for table in tables])
        if options.winner:
            return _scored_league(grid, tallies, ~np.isnan(grid.matrix.T if is_turned else grid.matrix))
        return _tallied_league(grid, tallies, tally_form, options)
    if options.symmetric is None and _has_own_names(grid):
        if options.counts is None and options.bounds is None:
            _question_counts(grid)
        grid = _with_self_play_settled(grid, options)
    may_fill = options.symmetric is not False and np.isnan(grid.matrix).any()
    may_be_games = options.counts is None and np.isnan(grid.matrix.diagonal()).all()  # As in a cross-table.
    grid = grid._replace(matrix=_filled(grid, options) if may_fill else grid.full())
    grid = grid.turned() if is_turned else grid
    are_games = may_be_games and np.isin(grid.matrix, [0, 0.5, 1]).all() and grid.matrix[0, 0] == 0.5
    return (_observed_league if are_games or np.isnan(grid.matrix).any() else _known_game)(grid, options)


def _is_by_column(grid: Grid, options: TableOptions) -> bool:
    """Whether a corner such as `loser \\ winner` gives the results to the columns."""
    down, _, across = grid.corner.partition("\\")
    is_rival = headings.LOSER.search(down) or headings.OPPONENT.match(down)
    is_evident = bool(is_rival and across and not headings.OPPONENT.search(across))
    if is_evident and options.costs:
        raise InputError(f"{grid.corner!r} already gives the results to the columns; remove it, or costs=")
    return is_evident and options.costs is None


def _question_direction(grid: Grid, options: TableOptions, is_shared: bool) -> None:
    """Refuse cells that a title or corner calls costs or, if one table is shared, the column's results."""
    for text in (grid.corner, *grid.sheet.caption.split("\n")) if options.costs is None else ():
        is_of_column = headings.pays_columns(text, is_corner=text == grid.corner) and is_shared
        if is_of_column or headings.tells_of_costs(text):
            what = "the column's results" if is_of_column else "costs"
            cause = f"by {text[:80]!r}, the cells may be {what}"
            raise ambiguity(cause, "costs=True if so", "costs=False if they are the row's payoffs")


def read_blocks(sheets: list[Sheet], options: TableOptions) -> FiniteGame:
    """Build the game in which each player has one of these tables."""
    grid, other = (read_grid(sheet, options) for sheet in sheets[:2])
    _question_direction(grid, options, is_shared=False)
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
        are_rates = {*matrix.diagonal()} in ({0.5}, {50})
        if are_rates and len(matrix) > 2 and _has_own_names(grid) and leagues.even_result(matrix) is None:
            _question_triangles(matrix)
        if (even := leagues.even_result(matrix, leagues.NOISE)) is not None:
            game = FiniteGame.zero_sum(payoffs, *grid.names(shared=not grid.is_league))
            return described(game, f"a league of known results, zero-sum, in which {even:g} is even")
        if _has_own_names(grid) and are_rates:
            _question_ties(matrix)
        elif _has_own_names(grid):
            raise ambiguity(leagues.NO_LEAGUE, *leagues.SYMMETRIC_OR_NOT)
    kinds = headings.kinds_of(grid.columns, [False] * len(grid.columns))
    if options.symmetric is None and {"wins", "losses"} <= set(kinds) and not grid.is_league:
        raise ambiguity("these look like standings, which do not say who played whom", layouts.AS_MATRIX)
    game = FiniteGame.zero_sum(payoffs, *grid.names(shared=False))
    return described(game, f"a zero-sum matrix of the row player's {what}")


def _has_own_names(grid: Grid) -> bool:
    """Whether both sides have the same labels, and those do more than count."""
    return grid.is_league and tuple(grid.rows) not in {counted(len(grid.rows), first) for first in (0, 1)}


def _question_triangles(rates: Floats) -> None:
    """Refuse a triangle that holds a single number, which may stand for a blank."""
    for table in rates, rates.T:
        if (cells := np.unique(table[np.triu_indices_from(table, 1)]).tolist()) in ([0], [rates[0, 0]]):
            cause = f"one triangle holds only {cells[0]:g}, and should be blank if it follows from the other"
            raise ambiguity(cause, "symmetric=False if these are payoffs")


def _question_ties(rates: Floats) -> None:
    """Refuse opposite win rates that fall far short of the whole, and never pass it."""
    if (rates >= 0).all() and (rates + rates.T <= 2 * rates[0, 0] * (1 + RATE_ROUNDING)).all():
        cause = "opposite win rates fall short; add half of any ties to each, and leave unplayed pairs blank"
        raise ambiguity(cause, *leagues.SYMMETRIC_OR_NOT)


def _question_counts(grid: Grid) -> None:
    """Refuse whole numbers round a blank diagonal, unless they pass for scores out of 10, or percents."""
    results, words = grid.matrix[~np.isnan(grid.matrix)], f"{grid.corner} {grid.sheet.caption}"
    may_count = len(results) and results.min() >= 0 and results.max() > 1 and not (results % 1).any()
    is_mirrored = not np.isnan(grid.matrix + grid.matrix.T).all()
    if not (may_count and is_mirrored and np.isnan(grid.matrix.diagonal()).all()):
        return
    are_rates = headings.RATE.search(words) or headings.PERCENT.search(words)
    says_wins = not are_rates and (headings.WINS.search(words) or headings.WINNER.search(words))
    if (even := leagues.even_result(grid.matrix)) and (says_wins or even not in {5, 50}):
        as_known = f"counts=False if these are known results out of {2 * even:g}"
        raise ambiguity("the cells could count games", _AS_WINS, as_known)


def _with_self_play_settled(grid: Grid, options: TableOptions) -> Grid:
    """Blank a diagonal that can only be a filler for self-play, and refuse one that may be."""
    apart = np.where(np.eye(len(grid.matrix)), np.nan, grid.matrix)
    results, filler = apart[~np.isnan(apart)], grid.matrix[0, 0]
    if not len(results) or (grid.matrix.diagonal() != filler).any():
        return grid
    if options.bounds is not None:  # They say what self-play is, whatever number stands in for it.
        is_league = leagues.even_result(apart, leagues.NOISE, bounds=options.bounds) is not None
        return grid._replace(matrix=apart) if is_league else grid
    mirrored, are_whole = np.count_nonzero(~np.isnan(apart + apart.T)) // 2, not (results % 1).any()
    is_telling = mirrored or (filler <= 0 and results.max() <= 1)
    even = leagues.even_result(apart, leagues.NOISE) if is_telling else None
    as_league = [f"bounds=(0, {2 * even:g}) if these are results out of {2 * even:g}"] if even else []
    if filler == 0 <= results.min() and results.max() > 1 and are_whole:
        cause = "the cells could count wins or, only if self-play really pays 0, be payoffs"
        raise ambiguity(cause, _AS_WINS, *as_league, *leagues.SYMMETRIC_OR_NOT)
    if even not in (0.5, 5, 50) or abs(filler - even) <= leagues.NOISE * even:
        return grid
    if (filler < 0 or (filler == 0 and mirrored > 2 and not are_whole)) and leagues.even_result(apart):
        return grid._replace(matrix=apart)
    as_payoffs = leagues.SYMMETRIC_OR_NOT if mirrored else ["bounds=(-1, 1) or the like for margins"]
    raise ambiguity(f"these look like win rates, but the diagonal holds {filler:g}", *as_league, *as_payoffs)


def _filled(grid: Grid, options: TableOptions) -> Floats:
    """Return a square table with what a league may leave out: self-play, and one triangle."""
    blank, apart = np.isnan(grid.matrix), ~np.eye(len(grid.matrix), dtype=bool)
    if blank[apart].all():
        raise InputError("the table holds no results")
    # A league leaves out whole parts. One empty cell among full rows is a slip.
    grid.full(but=np.where(apart, (blank | blank.T)[apart].all() | blank.T, blank.diagonal().all()))
    even = _even_result(grid) if options.bounds is None else leagues.even_of_bounds(options.bounds)
    if even is None:
        grid.full(but=~apart)
        cause = f"the diagonal is missing, and does not follow from the rest: {leagues.NO_LEAGUE}"
        raise ambiguity(cause, leagues.as_scores(np.nanmin(grid.matrix), np.nanmax(grid.matrix)), _AS_WINS)
    return leagues.completed(grid.matrix, even)


def _even_result(grid: Grid) -> float | None:
    """Return the result of an even match. Of a bare triangle, only the range and the caption can tell."""
    matrix, words = grid.matrix, f"{grid.corner} {grid.sheet.caption}"
    if np.isnan(matrix + matrix.T).all() and np.nanmin(matrix) >= 0:
        if headings.MARGIN.search(words):
            return 0.0
        says_shares = headings.SHARE.search(words) or any(
            "%" in "".join(cells) for cells in grid.sheet.columns
        )
        if np.nanmax(matrix) < 0.5 and not says_shares:  # Every row would lose as shares, and win as margins.
            raise leagues.unknown_scale(1)
    return leagues.even_result(matrix)


def _observed_league(grid: Grid, options: TableOptions) -> FiniteGame:
    """Take each result for one observation. Known payoffs cannot have gaps."""
    matrix = 0 - grid.matrix if options.costs else grid.matrix
    cells, even = np.argwhere(np.triu(~np.isnan(matrix), 1)), float(matrix[0, 0])
    there, back = matrix[*cells.T], 2 * even - matrix.T[*cells.T]
    results = np.where(np.isclose(there, back), there, there / 2 + back / 2)[:, None]
    summary = ProfileSummary(cells, np.ones(len(cells), np.int64), results, 0 * results)
    bounds = sorted((0, 2 * even)) if even and np.nanmin(even * matrix) >= 0 else None
    what = "results, each as one game"
    return observations.league_log(summary, grid.names(shared=True), even, bounds, what)


def _scored_league(grid: Grid, scores: Floats, played: Array) -> FiniteGame:
    """Build a league from the score of one match in each cell. Cells that all mirror others list it twice."""
    if scores[2:].any():
        raise InputError("the score of a match has two numbers, but some cells have three")
    twice = played & played.T
    cells = np.argwhere(played & ~(np.tril(twice, -1) & (scores[0] == scores[1].T)[twice].all()))
    margins = (scores[0] - scores[1])[*cells.T]
    summary = observations.tallied(cells, 1.0 * (margins > 0), 1.0 * (margins < 0), 1.0 * (margins == 0))
    return observations.league_log(
        summary, grid.names(shared=True), 0.5, (0, 1), "scores, of which the higher wins"
    )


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
        as_scores = ["winner=True if the higher score wins"] * (form == "dash")
        raise ambiguity(
            cause, *as_scores, "counts=True for wins and losses in that seat", "pairs=True for payoffs"
        )
    cells = np.argwhere(played & ~(np.tril(twice) & bool(mirrored)))
    summary = observations.tallied(cells, *(mirrored or readings)[0][:, *cells.T])
    return observations.league_log(summary, grid.names(shared=True), 0.5, (0, 1), "wins and losses")
