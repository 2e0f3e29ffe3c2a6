"""Whose results the columns of a long table hold, and whether they are payoffs at all."""

import warnings

from eqlearn.core.errors import InputError
from eqlearn.io.tables import headings
from eqlearn.io.tables.headings import ACTION, PAYOFF, without
from eqlearn.io.tables.leagues import ROUNDING
from eqlearn.io.tables.numerals import value
from eqlearn.io.tables.records import Records

_VERSUS = {"vs", "versus", "against", "over"}


def player_words(records: Records, actions: list[int]) -> list[list[str]]:
    """Return the words by which each player's heading differs from the others'."""
    return headings.telling_words([without(ACTION, records.heading(column)) for column in actions])


def seated(
    records: Records, actions: list[int], results: list[int], are_payoffs: bool, keep_order: bool
) -> tuple[list[int], list[int]]:
    """Return both lists of columns in the players' order, pairing them by the players that they name.

    A single column of results is the first player's, so a player whom it names comes first.
    """
    acting, order = player_words(records, actions), list(range(len(actions)))
    names = [records.heading(column) for column in results]
    for kind in [PAYOFF] if are_payoffs else [headings.WINNER, headings.WINS]:
        names = [without(kind, name) for name in names]
    paid = headings.telling_words(names)
    owners = (
        [headings.owner(words, acting) for words in paid] if len(paid) > 1 else [_lone_owner(paid[0], acting)]
    )
    if len(paid) > 1 and are_payoffs and owners.count(None) == 1 and not paid[owners.index(None)]:
        owners[owners.index(None)] = min(set(order) - set(owners))  # `score` beside `opponent score`.
    if not keep_order and all(len(words) == 1 and words[0].isdecimal() for words in acting):
        usual = sorted(order, key=lambda player: (len(acting[player][0]), acting[player][0]))
    elif not keep_order and (len(results) == 1 or not are_payoffs):
        usual = sorted(order, key=lambda player: headings.usual_seat(acting[player]) == 1)
    else:
        usual = order
    if None not in owners and len(set(owners)) == len(owners):
        usual = sorted(usual, key=lambda player: player not in owners)
        results = [results[owners.index(player)] for player in usual if player in owners]
    elif are_payoffs and len(results) > 1:
        guesses = [headings.owner_by_initial(words, acting) if words else None for words in paid]
        seats = [_seat_owner(words, acting) for words in _from_one(paid)] if len(actions) == 2 else []
        _require_same_order(records, actions, results, [owners, guesses, seats], paid)
        usual = order
    elif not keep_order and _seat_owner(_parted(_from_one(paid)[0])[0], acting) == usual[1]:
        raise InputError(
            f"the column {records.name(results[0])!r} may be about the second player; pass "
            f"actions={records.names([actions[player] for player in usual[::-1]])}, or the other way "
            "round, with the player whom it is about first"
        )
    return [actions[player] for player in usual], results


def _parted(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the words before and after the `vs` of a heading such as `score vs opponent`."""
    place = next((place for place, word in enumerate(words[:-1]) if word in _VERSUS), len(words))
    return words[:place], words[place + 1 :]


def _lone_owner(words: list[str], acting: list[list[str]]) -> int | None:
    """Return the player whose results a single column holds, if its heading names either of the two."""
    subject, rival = (headings.owner(part, acting) if part else None for part in _parted(words))
    return 1 - rival if subject is None and rival is not None and len(acting) == 2 else subject


def _from_one(names: list[list[str]]) -> list[list[str]]:
    """Renumber two seats that are counted from 0."""
    numbers = {"0": "1", "1": "2"} if any("0" in words for words in names) else {}
    return [[numbers.get(word, word) for word in words] for words in names]


def _seat_owner(words: list[str], acting: list[list[str]]) -> int | None:
    """Return which of two players has the seat that `words` name in other terms, as `b` may name player 2."""
    seat, (first, second) = headings.usual_seat(words), map(headings.usual_seat, _from_one(acting))
    return seat if seat is None or not (first == 1 or second == 0) else 1 - seat


def _require_same_order(
    records: Records,
    actions: list[int],
    results: list[int],
    readings: list[list[int | None]],
    paid: list[list[str]],
) -> None:
    """Columns that do not plainly name their players pair in order, unless something speaks against it."""
    if any(paid) and not all(paid):
        raise _two_measures(records, results)
    for owners in readings:
        if any(owner not in {None, player} for player, owner in enumerate(owners)):
            places = [
                len(owners) - 1 - place if owner is None else owner for place, owner in enumerate(owners)
            ]
            by_name = [column for _, column in sorted(zip(places, results, strict=True))]
            raise InputError(
                f"the payoffs seem to name the players in another order than {records.names(actions)}; pass "
                f"payoffs={records.names(by_name)} to go by their names, or payoffs={records.names(results)} "
                "to go by their order"
            )


def _two_measures(records: Records, results: list[int]) -> InputError:
    return InputError(
        f"the columns {records.names(results)} may be two measures of one player; pass actions= and "
        "payoffs=, and symmetric=True if each row has only one player's payoff in a symmetric game"
    )


def question_payoffs(records: Records, actions: list[int], payoffs: list[int], may_be_costs: bool) -> None:
    """Refuse, or warn of, columns that were taken for payoffs but may be something else."""
    names, found = [records.heading(column) for column in payoffs], records.names(payoffs)
    acting = player_words(records, actions)
    kinds = {kind[0].lower().rstrip("s") for kind in map(PAYOFF.search, names) if kind}
    if len(kinds) > 1 and not all(without(PAYOFF, name) for name in names):
        raise _two_measures(records, payoffs)
    unclear = [name for name in names if name and not (PAYOFF.search(name) or headings.GAIN.search(name))]
    settle = f"pass costs={found} if less is better, or payoffs= with the columns in which more is"
    if not any(map(PAYOFF.search, names)):
        settle = f"pass costs={found} if less is better, or payoffs={found} if more is"
    costly = [name for name in names if headings.DURATION.search(name) and not PAYOFF.search(name)]
    if may_be_costs and (costly := costly + list(filter(headings.COST.search, names))):
        raise InputError(f"the column {costly[0]!r} holds costs or losses, by its heading; {settle}")
    if len({bool(headings.RESULT.search(name) or headings.WINS.search(name)) for name in names}) > 1:
        raise _two_measures(records, payoffs)
    if may_be_costs and any(headings.words_of(name) not in acting for name in unclear):
        warnings.warn(f"the columns {found} are read as payoffs, but may be costs; {settle}", stacklevel=2)


def question_lone_payoff(
    records: Records, actions: list[int], payoff: int, games: list[int], spare: list[int]
) -> None:
    """Refuse a single column that was taken for the first player's payoff, but may be something else.

    `games` holds any column of counts, and `spare` the other columns of numbers.
    """
    name = records.heading(payoff)
    if sorted(map(" ".join, player_words(records, actions))) in (["", "player"], ["", "agent"]):
        raise InputError("the table has a row for each player, not for each profile; give each a column")
    cells = set(records.sample(payoff)) - {""}
    numbers = {value(cell, ".") for cell in cells}
    if not (headings.KNOWN.search(name) or headings.WINS.search(name)) and len(numbers) > 1:
        is_plain = PAYOFF.search(name) or headings.GAIN.search(name) or not name
        are_codes = numbers == {1, 2} or (numbers == {0, 1, 2} and not PAYOFF.search(name))
        if (are_codes or (numbers == {0, 1} and not is_plain)) and set(records.coded(payoff)[0]) == cells:
            raise numbered_sides(records.name(payoff), list(cells))
    may_add_up = games and headings.POINTS.search(name) and not headings.STATISTIC.search(name)
    if (
        may_add_up
        and max(numbers, default=0) > 1
        and (records.numbers([payoff]) <= records.tallies(games)).all()
    ):
        raise InputError(
            f"the column {name!r} may add up the games or be their mean; pass winner={name!r} if it counts "
            f"wins, or payoffs={name!r} if it is the mean"
        )
    if headings.WINS.search(name) and records.numbers([payoff]).max() > 1:
        raise InputError(
            f"the column {name!r} counts wins, but none counts games or losses; pass "
            f"winner={records.name(actions[0])!r}, counts={name!r} if the losses are the wins of the "
            f"opposite rows, or payoffs={name!r} if these are payoffs"
        )
    stems = {word[:3] for word in headings.words_of(name) if word.isalpha()}
    others = player_words(records, actions)[1]
    for column in spare:
        words = headings.words_of(records.heading(column))
        if (headings.RATE.search(name) or headings.WINS.search(name)) and _shows_ties(
            records, payoff, column
        ):
            raise InputError(
                f"the column {records.name(column)!r} shows ties, which {name!r} would count as losses; add "
                f"half of them to it, and then, or if it has them already, pass payoffs={name!r}"
            )
        if others and set(others) <= set(words) and not stems.isdisjoint(word[:3] for word in words):
            raise InputError(
                f"the column {records.name(column)!r} may hold the other player's payoffs; pass "
                f"payoffs={records.names([payoff, column])} if so, and otherwise payoffs={name!r}"
            )


def _shows_ties(records: Records, wins: int, column: int) -> bool:
    """Whether a column has ties, or a rate of losses that leaves room for some."""
    name = records.heading(column)
    if headings.TIES.search(name):
        return any(
            value(cell, ".") != 0 for cell in records.coded(column)[0] if cell.lower() not in {"", "false"}
        )
    if not headings.LOSS_RATE.search(name):
        return False
    decided = records.numbers([wins, column]).sum(axis=1)
    return bool(decided.min() < (1 - ROUNDING) * (1 if decided.max() < 2 else 100))


def numbered_sides(name: str | int, cells: list[str]) -> InputError:
    """Return the error for a column whose numbers may be codes for the winning side."""
    shown = sorted(cells)[:4]
    numbers = {value(cell, ".") for cell in cells}
    readings = [f"winner={name!r}, and sides= with the values that mean a win by each side"]
    if numbers in ({0, 1}, {1, 2}):
        readings = [f"winner={name!r} if {min(numbers):g} means that the first player won"]
    if numbers <= {-1, 0, 0.5, 1}:
        readings.append(f"payoffs={name!r} if it is the first player's score, so that 1 means that it won")
    else:
        readings.append(f"payoffs={name!r} if it is the first player's score")
    return InputError(
        f"the column {name!r} holds the numbers {', '.join(shown)}, which do not say which side won; "
        f"pass {', or '.join(readings)}"
    )
