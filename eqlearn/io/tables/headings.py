"""What the words of a heading say about its column."""

import re
from collections.abc import Sequence

from eqlearn.io.tables.sheet import label

_CAPITAL = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"


def _any_of(words: str) -> re.Pattern[str]:
    """Whole words, which may also end at an underscore, a digit or a capital, as in RowPayoff2 or WScore."""
    return re.compile(rf"(?:(?<![^\W\d_])|{_CAPITAL})(?i:{words})(?![a-z])")


_RATE = r"win.?(?:rate|ratio|pct|percent(?:age)?|prob(?:ability)?)|win ?%"
ACTION = _any_of(r"actions?|strategy|strategies|strat|policy|move|choice|^[as](?=_?\d+$)")
PAYOFF = _any_of(
    rf"payoffs?|payout|utility|util|rewards?|scores?|returns?|profits?|{_RATE}|^[ur](?=\d+$|_)|(?<=_)u$"
)
GAIN = _any_of(r"results?|outcome|goals|points|values?|gains?|revenue|margin|mean|first|second|win|won")
"""Words that do not mark a column as a payoff, but leave no doubt that more of it is better."""
RATE, LOSS_RATE = _any_of(_RATE), _any_of(_RATE.replace("win", "los[es]"))
KNOWN = _any_of(rf"payoffs?|utility|util|{_RATE}|^u(?=\d+$|_)")
"""Words for an expected payoff, as opposed to the score of one game."""
COST = _any_of(r"costs?|loss|losses|lost|regret|latency|delay|errors?|penalty|rank|place|placement")
DURATION = _any_of(r"duration|time|seconds|minutes")
WINNER, LOSER = _any_of(r"winner|victor|won.by|who.won|winning|preferred"), _any_of(r"loser|losing")
POINTS = _any_of(r"points|pts|scores?")
RESULT = _any_of(r"result|outcome|^ftr$")
WINS, LOSSES = _any_of(r"wins|won|^w$"), _any_of(r"losses|lost|^l$")
TIES = _any_of(r"ties?|tied|draws?|drawn|^[dt]$")
OPPONENT = _any_of(r"opponent|opp|rival|enemy|versus|vs|against")
IDENTIFIER = _any_of(r"id")
MEAN = _any_of(r"mean|avg")
DEVIATION = _any_of(r"std|stdev|stddev|sd")
SPREAD = _any_of(r"std|stdev|stddev|stderr|sd|sem|variance|(?<=.)(?:se|var|ci)$|^(?:se|ci)$")
TOTAL = _any_of(r"totals?|sum|welfare|social")
STATISTIC = _any_of(r"totals?|sum|means?|average|avg|overall|all|min|max|minimum|maximum")

COUNT = re.compile(
    r"(?:(?:n|num|no\.|number of|total|#)[ _]?)?"
    r"(?:games|matches|samples|episodes|runs|battles|observations|trials|rollouts|comparisons)(?:[ _]played)?"
    r"|n|count|played|gp|times|sample[ _]?size",
    re.I,
)
_NUMBERED = r"(?:[ _.]?(?:id|no|number|index))?"
REPEAT = re.compile(
    rf"(?:seed|run|trial|episode|rep|replica|replicate|repeat|repetition|sample|match|game){_NUMBERED}", re.I
)
BOOKKEEPING = re.compile(
    rf"{REPEAT.pattern}|(?:iter|iteration|round|step|id|index|week|date|time|timestamp|tstamp|weight){_NUMBERED}",
    re.I,
)
STANDING = re.compile(r"#|no\.?|rank|place|elo|rating|points|pts|wins|losses|draws|games|played", re.I)
CORNER = re.compile(r".+\\.+|.*\bvs\b.*|actions?|strategy|policy|name|team|agent|player|Unnamed: 0", re.I)

_SEATS = (
    {"1", "a", "first", "home", "white", "row", "left"},
    {"2", "b", "second", "away", "black", "col", "column", "right", "visitor", "allowed", "conceded"},
)


def without(role: re.Pattern[str], heading: str) -> str:
    """Return what is left of a heading to name a player."""
    return role.sub("", heading).strip(" _-.:()[]")


def words_of(heading: str) -> list[str]:
    """Split a heading into words in lower case. `player 1`, `agent_1` and `p1` are all just `1`."""
    spaced = re.sub(_CAPITAL, " ", label(heading)).casefold()
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(?:player|agent|p)[ _]?(?=\d+$)", "", spaced))


def telling_words(headings: Sequence[str]) -> list[list[str]]:
    """Return the words of each, without those that all share, such as the `team` of `home_team`."""
    names = list(map(words_of, headings))
    shared = set(names[0]).intersection(*names) if len(names) > 1 else set()
    return [[word for word in words if word not in shared] for words in names]


def owner(words: list[str], players: list[list[str]]) -> int | None:
    """Return the one player whom `words` name: exactly, among other words, or cut short as `col` is."""

    def shortens(first: str, second: str) -> bool:
        return min(len(first), len(second)) > 2 and first.isalpha() and first.startswith(second)

    for fits in (
        [name == words for name in players],
        [bool(name) and set(name) <= set(words) for name in players],
        [any(shortens(a, b) or shortens(b, a) for a in name for b in words) for name in players],
    ):
        if sum(fits) == 1:
            return fits.index(True)
    return None


def owner_by_initial(words: list[str], players: list[list[str]]) -> int | None:
    """Return the one player whose name starts with one of `words`."""
    fits = [any(part.startswith(word) for part in name for word in words) for name in players]
    return fits.index(True) if sum(fits) == 1 else None


def usual_seat(words: Sequence[str]) -> int | None:
    """Return 0 for words such as `home` or `a`, and 1 for such as `away`, `b` or `opponent`."""
    if any(map(OPPONENT.fullmatch, words)):
        return 1
    fits = [not names.isdisjoint(words) for names in _SEATS]
    return fits.index(True) if sum(fits) == 1 else None
