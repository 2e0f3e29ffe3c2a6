"""What a heading says about its column."""

import re
from typing import Literal

from eqlearn.games.finite import long_header

Kind = Literal[
    "repeat", "note", "setting", "spread", "action", "payoff", "games", "wins", "losses", "ties",
    "winner", "winner's", "loser", "result", "words", "numbers",
]  # fmt: skip

CAPITAL = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"


def _any_of(words: str) -> re.Pattern[str]:
    """Match whole words, which may also end at an underscore, a digit or a capital, as in RowPayoff2."""
    return re.compile(rf"(?:(?<![^\W\d_])|{CAPITAL})(?i:{words})(?![a-z])")


def _just(words: str) -> re.Pattern[str]:
    """Match a whole heading, such as `match` or `match_id`."""
    return re.compile(rf"^(?:{words})(?:[ _.]?(?:id|no|number|index))?$", re.I)


_RATE = r"win.?(?:rate|ratio|pct|percent(?:age)?|prob(?:ability)?)|win ?%"
_KNOWN = rf"payoffs?|utility|util|{_RATE}|^u(?=\d+$|_)"
_WINNER = r"winner|victor|won.by|who.won|winning|preferred|preference"
_TIES = r"(?:ties?|tied|draws?|drawn|remis)(?![ _-]?(?:size|break))"
_GAMES = (
    "games|matches|samples|episodes|runs|battles|observations|trials|rollouts|comparisons|votes|sims|reps"
)
_TALLY = "count|cnt|freq|nobs|occurrences|times"

ACTION = _any_of(r"actions?|strategy|strategies|strat|policy|move|choice|^[as](?=_?\d+$)")
PAYOFF = _any_of(rf"{_KNOWN}|payout|rewards?|scores?|returns?|profits?|^r(?=\d+$|_)|(?<=_)u$")
KNOWN = _any_of(_KNOWN)
"""Words for an expected payoff, as opposed to the score of one game."""
RATE, LOSS_RATE = _any_of(_RATE), _any_of(_RATE.replace("win", "los[es]"))
MARGIN = _any_of(r"margins?|diff(?:erences?|erentials?)?|delta|advantage|net|minus")
SHARE = _any_of(rf"{_RATE}|wins?|won|beats?|rates?|shares?|fraction|proportion|prob(?:ability)?")
PERCENT = _any_of(r"percent(?:age)?s?|pct|%")
WINNER, LOSER, WINS = _any_of(_WINNER), _any_of(r"loser|losing"), _any_of(r"wins|won|win$|^w$")
POINTS, RESULT = (
    _any_of(r"points|pts|scores?|goals"),
    _any_of(r"result|outcome|verdict|^ftr$|^w/l(?:/[dt])?$"),
)
OPPONENT = _any_of(r"opponents?|opp|rival|enemy|versus|vs|against|baseline|reference")
SUBJECT = _any_of(r"agent|model|player|policy|team|algorithm|method|solver|bot")
STANDING = re.compile(r"(?i)#|no\.?|rank|place|elo|rating|points|pts|wins|losses|draws|games|played")
IDENTIFIER, MATCH = _any_of(r"id"), re.compile(r"(?:match|game|battle)?[ _.]?id|match", re.I)
TALLY = _any_of(rf"{_TALLY}|wins|^n(?=_)|^num(?=_)")
"""Words that count rows, as opposed to such as `games`, which may be the length of one match."""
DATE, OCCASION = _any_of(r"date|datetime|timestamp|tstamp"), _any_of(r"week|round|match|game|seed|episode")
DESCRIPTION = _any_of(
    r"id|idx|index|seed|elo|rating|rank|year|season|day|date|time|timestamp|version|draw.?size"
)
"""Numbers that say which game a row is, or who played it."""
AMOUNT = re.compile(r"(?i)0|total|size|weight|num")
"""Headings that say how many, but not of what. pandas gives the first to the sizes of groups."""
MEAN, DEVIATION = _any_of(r"mean|avg"), _any_of(r"std|stdev|stddev|sd")
TOTAL = _any_of(r"totals?|sum|welfare|social")
STATISTIC = _any_of(r"totals?|sum|means?|average|avg|overall|all|min|max|minimum|maximum")
SUMMARY = re.compile(r"(?i)(?:grand |row |column )?(?:totals?|sum|mean|average|avg\.?|overall):?$")
CORNER = re.compile(r".+\\.+|.*\bvs\b.*|actions?|strategy|policy|name|team|agent|player|Unnamed: 0", re.I)
"""What stands above the labels of a matrix's rows."""

_LESS_IS_BETTER = re.compile(
    r"(?i)\b(?:low|small|less|fewer)\w* (?:is|are|=) better|^l(?:oss(?:es)?)?\W+w(?:ins?)?$"
)
_LOST = "costs?|loss|losses|lost|regret|latency"
_LOSSES = _any_of(rf"{_LOST}|lose[rs]?|defeats|error.?rates?")
_COST = _any_of(rf"{_LOST}|delay|errors?|penalty|rank|place|placement")
_GAINS = _any_of(r"wins?|won|gains?|benefits?")
_GOODS = _any_of(
    r"goals|goal.?diff(?:erence)?|points|pts|^[gp][fa]$|margin|gains?|revenue|income|surplus|accuracy|success|fitness"
)
_VAGUE = _any_of(r"results?|outcome|values?|mean|avg|average|total|wins?|won")
"""These are payoffs, unless another word says of what, as in `mean price` or `win time`."""
_NO_LOSSES = re.compile(r"(?i)cost(?: of| \w)? ?[ =] ?\d|^winner\W+loser$")
_AGAINST = re.compile(r"(?i)\b(?:against|vs|versus|over|beats?|beating|defeats)\b")
_AXES = re.compile(
    r"(?i)\b(?:(?P<row>rows?|(?:on|at|down) the (?:left|side)|y.axis)"
    r"|col(?:umn)?s?|(?:on|at|along|across) (?:the )?top|header|x.axis|read down\w*)\b"
)
_BEATEN = _any_of(r"opponents?|rivals?|losers?|beaten|defeated")
_CONCEDED = "allowed", "conceded", "ga", "pa"
_SEATS = (
    {"1", "a", "first", "home", "white", "row", "left"},
    {"2", "b", "second", "away", "black", "col", "column", "right", "visitor", *_CONCEDED},
)
_KINDS: list[tuple[Kind, str, re.Pattern[str]]] = [
    ("repeat", "any", _just("seed|run|trial|episode|rep(?:eat|etition|lica|licate)?|sample|match|game")),
    ("note", "any", _just("round|id|index|week|date|timestamp|tstamp")),
    ("note", "numbers", _just(r"|Unnamed: [\d.]+")),
    ("setting", "any", _just("iter|iteration|step|timestep|epoch|generation|checkpoint|time|weight")),
    ("games", "numbers", _just(rf"(?:(?:n|num|no\.|number of|total|#)[ _]?)?(?:{_GAMES})(?:[ _]played)?")),
    ("games", "numbers", _just(rf"n|(?:(?:payoff|reward|return)[ _])?(?:{_TALLY})|played|gp|sample.?size")),
    ("spread", "numbers", _any_of(r"std|stdev|stddev|stderr|err|sd|sem|variance|(?<=.)var$|se$|ci")),
    ("spread", "words", re.compile(r"(?i)9\d ?%?[ _]?ci|ci[ _]?9\d|±")),
    ("payoff", "numbers", PAYOFF),
    ("winner", "any", re.compile(rf"^(?:{_WINNER})(?:[ _]?name)?$", re.I)),
    ("ties", "numbers", _any_of(f"{_TIES}|^[dt]$")),
    ("ties", "words", _any_of(_TIES)),
    ("winner's", "any", WINNER),
    ("loser", "any", LOSER),
    ("result", "words", RESULT),
    ("wins", "numbers", WINS),
    ("losses", "numbers", _any_of(r"losses|lost|^loss$|^l$")),
    ("action", "any", ACTION),
]
"""Each kind of column, what it holds, and its headings. The narrower kinds come first."""


def kinds_of(header: list[str], worded: list[bool]) -> list[Kind]:
    """Return the kind of each column, given whether it holds words."""
    stems = [without(ACTION, without(PAYOFF, heading)) for heading in header]
    totals = list(filter(TOTAL.search, header))
    has_welfare = len(totals) == 1 and len(list(filter(PAYOFF.search, header))) > 2

    def kind_of(heading: str, stem: str, held: Literal["words", "numbers"]) -> Kind:
        if not any(header):
            return held
        if has_welfare and heading in totals:
            return "note"
        if heading == "size" and held == "numbers" and {"mean", "sum"} & {*header}:  # As `agg` names them.
            return "games"
        fits = [kind for kind, holds, mark in _KINDS if holds in {held, "any"} and mark.search(heading)]
        # A player may be called SD, and then heads two columns.
        return next((kind for kind in fits if kind != "spread" or stems.count(stem) == 1), held)

    return list(map(kind_of, header, stems, ("words" if is_worded else "numbers" for is_worded in worded)))


def tells_of_costs(caption: str) -> bool:
    """Whether the words above or below a table say that less is better, or speak of losses and no gains."""
    if "\n" in caption:
        return any(map(tells_of_costs, caption.split("\n")))
    has_losses = _LOSSES.search(_NO_LOSSES.sub("", caption))  # Unlike in `hawks and doves, cost = 4`.
    has_gains = PAYOFF.search(caption) or _GAINS.search(caption)
    return bool(_LESS_IS_BETTER.search(caption) or (has_losses and not has_gains))


def pays_columns(text: str, is_corner: bool) -> bool:
    """Whether a matrix may hold the columns' results, by `the column player's wins` or `loser \\ winner`."""
    if _speaks_for_columns(text):
        return True
    down, across, *_ = *map(str.strip, re.split(r"(?i)[\\/]|\bvs\b", text * is_corner)), ""
    is_rival = LOSER.search(down) or OPPONENT.match(down) or (across and usual_seat(words_of(down)) == 1)
    return bool(is_rival or WINNER.search(across) or (SUBJECT.fullmatch(across) and not SUBJECT.search(down)))


def _speaks_for_columns(text: str) -> bool:
    """Whether some clause has the columns as its subject, or the rows as the other side."""
    has_rows = False
    for clause in re.split(r"[.,;](?: |$)", text):
        subject, *rivals = _AGAINST.split(clause)
        if not (axis := _AXES.search(subject)):
            if (axis := _AXES.search(" ".join(rivals))) and axis["row"]:
                return True
        elif axis["row"]:
            if _BEATEN.search(_AXES.split(subject[axis.end() :])[0]):
                return True
            has_rows = True
        elif not _BEATEN.search(subject) or rivals:
            has_results = PAYOFF.search(clause) or _GAINS.search(clause)
            if rivals or has_results or (not has_rows and (SUBJECT.search(clause) or "'s" in clause)):
                return True
    return False


def may_be_cost(heading: str, players: str, caption: str) -> bool:
    """Whether nothing says that more is better. A heading such as `mean_a` says only whose number it is."""
    if not heading or PAYOFF.search(heading) or _COST.search(heading):
        return bool(_COST.search(heading))
    rest, names = words_of(without(_VAGUE, heading)), " ".join(["", *words_of(players)])
    is_bare = all(word.isdecimal() or f" {word}" in names or usual_seat([word]) is not None for word in rest)
    return tells_of_costs(caption) or not (is_bare or _GOODS.search(heading))


def saved_players(header: list[str]) -> list[str]:
    """Return the players, if this is the header that `save_game` writes for them."""
    players = [name.removesuffix(" action") for name in header[: len(header) // 2]]
    return players if header == long_header(players) else []


def words_of(heading: str) -> list[str]:
    """Split a heading into words in lower case. `player 1`, `agent_1` and `p1` are all just `1`."""
    spaced = re.sub(CAPITAL, " ", heading).casefold()
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"^(?:player|agent|p)[ _]?(?=\d+$)", "", spaced))


def usual_seat(words: list[str]) -> int | None:
    """Return 0 for words such as `home` or `a`, and 1 for such as `away`, `b` or `opponent`."""
    seats = [seat for seat, names in enumerate(_SEATS) if not names.isdisjoint(words)]
    return 1 if any(map(OPPONENT.fullmatch, words)) else seats[0] if len(seats) == 1 else None


def without(words: re.Pattern[str], heading: str) -> str:
    """Return what is left of a heading to name a player."""
    return words.sub("", heading).strip(" _-.:()[]")
