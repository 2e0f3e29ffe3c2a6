"""What the words of a heading say about its column."""

import re

from eqlearn.io.tables.sheet import label


def _any_of(words: str) -> re.Pattern[str]:
    """Whole words, which may also end at an underscore, a digit or a capital, as in RowPayoff2."""
    return re.compile(rf"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z])")


ACTION = _any_of(r"actions?|strategy|strategies|strat|policy|move|choice|^[as](?=_?\d+$)")
PAYOFF = _any_of(
    r"payoffs?|payout|utility|util|rewards?|scores?|returns?|profits?|win.?rate|^[ur](?=\d+$|_)|(?<=_)u$"
)
COST = _any_of(r"costs?|loss|losses|regret")
SPREAD = _any_of(r"std|stdev|stddev|stderr|sd|sem|variance|(?<=.)(?:se|var|ci)$|^(?:se|ci)$")
TOTAL = _any_of(r"totals?|sum|welfare|social")
STATISTIC = _any_of(r"totals?|sum|means?|average|avg|overall|all|min|max|minimum|maximum")

WEIGHT = re.compile(r"(?:n|num)?[ _]?(?:games|matches|samples|episodes|runs)|n|count|weight", re.I)
BOOKKEEPING = re.compile(
    r"(?:seed|run|trial|episode|rep|replica|replicate|repeat|repetition|iter|iteration|round|step|sample"
    r"|match|game|id|index|week|date|time|timestamp)(?:[ _.]?(?:id|no|number))?",
    re.I,
)
STANDING = re.compile(r"#|no\.?|rank|place|elo|rating|points|pts|wins|losses|draws|games|played", re.I)
CORNER = re.compile(r".+\\.+|.*\bvs\b.*|actions?|strategy|policy|name|team|agent|player|Unnamed: 0", re.I)


def without(role: re.Pattern[str], heading: str) -> str:
    """What is left of a heading to name a player."""
    return role.sub("", heading).strip(" _-.:()[]")


def words_of(heading: str) -> list[str]:
    """In lower case. `player 1`, `agent_1` and `p1` are all just `1`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label(heading)).casefold()
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(?:player|agent|p)[ _]?(?=\d+$)", "", spaced))
