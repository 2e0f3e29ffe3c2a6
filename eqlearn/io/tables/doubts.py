"""Columns of a long table that could be read in another way. Each message names the argument for both."""

import re
import warnings

import numpy as np

from eqlearn.core.arrays import Floats
from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings, scorelines
from eqlearn.io.tables.headings import GAIN, LOSER, PAYOFF, RESULT, WINS, words_of
from eqlearn.io.tables.leagues import ROUNDING
from eqlearn.io.tables.numerals import obstacle, value
from eqlearn.io.tables.owners import player_words, two_measures
from eqlearn.io.tables.records import LongColumns, Records

_LEAST_SORTED = 12
"""One seat seldom wins so many games, and loses none, by chance."""


def question_payoffs(records: Records, columns: LongColumns, may_be_costs: bool) -> None:
    """Refuse, or warn of, columns that were taken for payoffs but may be something else."""
    names = [records.header[column] for column in columns.payoffs]
    found = records.names([paid for _, paid in sorted(zip(columns.actions, columns.payoffs, strict=False))])
    marks = {mark[0].lower().rstrip("s") for mark in map(PAYOFF.search, names) if mark}
    unmarked = [name for name in names if name and not PAYOFF.search(name)]
    gains = " with the columns in which more is" if marks else f"{found} if more is"
    settle = f"pass costs={found} if less is better, or payoffs={gains}"
    costly = [*filter(headings.MAY_COST.search, unmarked), *filter(headings.COST.search, names)]
    if may_be_costs and costly:
        raise InputError(f"the column {costly[0]!r} holds costs or losses, by its heading; {settle}")
    if len(names) == 1:
        _question_codes(records, columns, results := records.numbers(columns.payoffs)[:, 0])
        _question_unused(records, columns, results)
    if unmarked and (ties := records.unused(columns, "ties")) and len(names) == 2:
        raise InputError(
            f"beside {records.name(ties[0])!r}, the columns {found} may count each side's wins; pass "
            f"counts={records.names([*columns.payoffs, ties[0]])} if so, and otherwise payoffs={found}"
        )
    are_mixed = len({bool(RESULT.search(name) or WINS.search(name)) for name in names}) > 1
    if are_mixed or (len(marks) > 1 and not all(headings.without(PAYOFF, name) for name in names)):
        raise two_measures(records, columns.payoffs)
    players = player_words(records, columns.actions)
    if may_be_costs and any(not GAIN.search(name) and words_of(name) not in players for name in unmarked):
        warnings.warn(f"the columns {found} are read as payoffs, but may be costs; {settle}", stacklevel=2)


def _question_codes(records: Records, columns: LongColumns, results: Floats) -> None:
    """Refuse a single column of payoffs whose numbers may stand for the winning side, or add up games."""
    name = records.header[columns.payoffs[0]]
    if np.isin(results, [0, 1, 2]).all() and not (headings.KNOWN.search(name) or WINS.search(name)):
        # Beside an agent and its opponent, a result is the agent's.
        is_own = not RESULT.search(name) or records.headed(headings.OPPONENT, columns.actions)
        is_gain = not name or (GAIN.search(name) and is_own)
        doubtful = ["12"] if PAYOFF.search(name) else ["12", "012"] if is_gain else ["12", "012", "01"]
        if (codes := "".join(code for code in "012" if int(code) in results)) in doubtful:
            raise numbered_sides(records.name(columns.payoffs[0]), list(codes))
    cells = records.sample(columns.payoffs[0])
    if all(re.fullmatch(r"\d+/\d+", cell) for cell in cells) and results.max() <= 1 and not columns.counts:
        raise InputError(
            f"cells such as {cells[0]!r} may be wins out of games; if so, part them into columns headed wins "
            f"and games, and otherwise pass payoffs={name!r}"
        )
    may_add_up = columns.counts and headings.POINTS.search(name) and not headings.STATISTIC.search(name)
    if may_add_up and results.max() > 1 and (results <= records.games(columns)).all():
        raise InputError(
            f"the column {name!r} may add up the games or be their mean; pass winner={name!r} if it counts "
            f"wins, or payoffs={name!r} if it is the mean"
        )
    if WINS.search(name) and results.max() > 1:
        raise InputError(
            f"the column {name!r} counts wins, but none counts games or losses; pass "
            f"winner={records.name(columns.actions[0])!r}, counts={name!r} if the losses are the wins of the "
            f"opposite rows, or payoffs={name!r} if these are payoffs"
        )


def _question_unused(records: Records, columns: LongColumns, results: Floats) -> None:
    """Refuse a single column of payoffs if another seems to hold the rest of the results."""
    (payoff,), players = columns.payoffs, player_words(records, columns.actions)
    name, rival = records.header[payoff], set(players[-1])
    if sorted(map(" ".join, players)) in (["", "player"], ["", "agent"]):
        raise InputError("the table has a row for each player, not for each profile; give each a column")
    are_wins = headings.RATE.search(name) or WINS.search(name) or np.isin(results, [0, 1]).all()
    stems = {word[:3] for word in words_of(name) if word.isalpha()}
    for column in records.unused(columns, "numbers", "ties", "losses"):
        words = words_of(records.header[column])
        if are_wins and _shows_ties(records, payoff, column):
            raise InputError(
                f"the column {records.name(column)!r} shows ties, which {name!r} would count as losses; add "
                f"half of them to it, and then, or if it has them already, pass payoffs={name!r}"
            )
        if rival and rival <= set(words) and not stems.isdisjoint(word[:3] for word in words):
            raise InputError(
                f"the column {records.name(column)!r} may hold the other player's payoffs; pass "
                f"payoffs={records.names([payoff, column])} if so, and otherwise payoffs={name!r}"
            )


def _shows_ties(records: Records, wins: int, column: int) -> bool:
    """Whether a column has ties, or a rate of losses that leaves room for some."""
    if not headings.LOSS_RATE.search(records.header[column]):
        return records.kinds[column] == "ties" and bool(records.flags(column).any())
    decided = records.numbers([wins, column]).sum(axis=1)
    return bool(decided.min() < (1 - ROUNDING) * (1 if decided.max() < 2 else 100))


def question_percents(records: Records, rates: int) -> None:
    """Refuse rates of at most 1 under a heading that calls them percents, if they bear no % sign."""
    name = records.header[rates]
    if re.search("(?i)%|pct|percent", name) and "%" not in "".join(records.sample(rates)):
        raise InputError(
            f"the column {name!r} is headed as percents, but none is above 1; pass bounds=(0, 100) if they "
            "are percents, or bounds=(0, 1) if they are shares"
        )


def question_points(name: str, points: Floats) -> None:
    """Refuse football's points for one side, as the other's are not the rest of a total."""
    if headings.POINTS.search(name) and np.array_equal(np.unique(points), [0, 1, 3]):
        raise InputError(
            f"the column {name!r} holds 3, 1 and 0, in which a tie is not half a win; write 1, 0.5 and 0, or "
            "give each side's points a column"
        )


def require_all_games(records: Records, tallies: list[int], games: int) -> None:
    """Refuse games that are neither won nor lost. They may be ties, or may not have been finished."""
    if (short := records.tallies(tallies).sum(axis=1) < records.tallies([games])[:, 0]).any():
        raise InputError(
            f"{records.place(int(short.argmax()), games)}: there are more games than wins and losses; give "
            f"the rest a column headed ties, or pass counts={records.names(tallies)} to leave them out"
        )


def question_sorted_seats(records: Records, payoffs: list[int]) -> None:
    """Refuse seats that were given out after each game, to its winner and its loser. They are no players."""
    first, second = records.numbers(payoffs).T
    fewer, more = sorted([np.count_nonzero(first > second), np.count_nonzero(first < second)])
    if not fewer and more >= _LEAST_SORTED:
        names = records.names(payoffs)
        raise InputError(
            f"one of the columns {names} is never below the other, as if it were always the winner's; pass "
            f"winner={names} to go by who won, or payoffs={names} if the seats were set before each game"
        )


def numbered_sides(name: str | int, cells: list[str]) -> InputError:
    """Return the error for a column whose numbers may be codes for the winning side."""
    numbers = {value(cell, ".") for cell in cells}
    meaning = ", and sides= with the values that mean a win by each side"
    if numbers in ({0, 1}, {1, 2}):
        verb = "lost" if LOSER.search(str(name)) else "won"
        meaning = f" if {min(numbers):g} means that the first player {verb}"
    return InputError(
        f"the column {name!r} holds the numbers {', '.join(sorted(cells)[:4])}, which do not say which side "
        f"won; pass winner={name!r}{meaning}, or payoffs={name!r} if it is the first player's score"
    )


def no_payoffs(records: Records) -> InputError:
    """Return the error for a table without numbers, with the cause if that is plain."""
    everything = range(len(records.header))
    scorelines.refuse(records, list(reversed(everything)))
    cells = (cell for column in reversed(everything) for cell in records.sample(column)[:3])
    cause = next((f", and {cell[:40]!r} is none{obstacle(cell)}" for cell in cells if obstacle(cell)), "")
    return InputError(
        f"the table has no payoffs: none of the columns {records.names(everything)} holds numbers{cause}. "
        "If one says who won, pass winner="
    )
