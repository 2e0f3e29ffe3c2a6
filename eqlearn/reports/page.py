"""A result as one page that needs nothing else."""

import base64
import html
from os import PathLike

from eqlearn.core.atomic import write_text
from eqlearn.core.checks import whole_number
from eqlearn.core.labels import printable
from eqlearn.games.base import Game
from eqlearn.plays import ResultLike, is_ranking, require_match
from eqlearn.plots.saving import rendered
from eqlearn.reports.continuous import gap_tables
from eqlearn.reports.destinations import PAGES, checked_path
from eqlearn.reports.figures import figures
from eqlearn.reports.markup import escaped, tables_html
from eqlearn.reports.rankings import ranking_tables
from eqlearn.reports.tables import Table, game_tables, result_tables

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{heading}</h1>
<p>An eqlearn report. Payoffs and gaps are in the game's own units.</p>
<h2>Result</h2>
<section>{result}</section>
<h2>Figures</h2>
<section class="figures">{figures}</section>
<h2>Game</h2>
<section>{game}</section>
</body>
</html>
"""
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: white;
       max-width: 72rem; margin: 2rem auto; padding: 0 1.2rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin: 2rem 0 0.4rem; border-bottom: 1px solid #d0d7de; }
p { margin: 0.4rem 0; }
small, figcaption, h1 + p { color: #57606a; }
section { display: flex; flex-wrap: wrap; gap: 0.8rem 3rem; align-items: flex-start; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); }
.table { max-width: 100%; overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.7rem; }
th { font-weight: 500; color: #57606a; border-bottom: 1px solid #8c959f; }
tbody tr:nth-child(even) { background: #f6f8fa; }
figure { margin: 0.6rem 0; }
figure, .table { break-inside: avoid; }
img { width: 100%; }
figcaption { text-align: center; }
"""


def save_report(
    game: Game, result: ResultLike, path: str | PathLike[str], *, max_queries: int | None = None
) -> None:
    """Write one HTML page with the tables and figures of a result. It has no scripts and makes no requests.

    Parameters
    ----------
    game
        The game that the result is of.
    result
        A run, a certificate, a ranking, a distribution, strategies, or anything that holds play.
    path
        An `.html` file.
    max_queries
        In a continuous game, play that comes without a bound is certified, and the page says how many queries
        that took. By default they are at most as many as the run made, or 1,000, and never over 40,000.
        With 0 the game's function is not called, and the page shows no gap.
    """
    target = checked_path(path, PAGES)
    require_match(game, result)
    limit = None if max_queries is None else whole_number(max_queries, "max_queries", 0)
    title = game.title or "Untitled game"
    page = _PAGE.format(
        title=html.escape(printable(title)),
        heading=escaped(title),
        style=_STYLE,
        result=tables_html(_tables(game, result, limit)),
        figures="\n".join(_figure(caption, rendered(draw, "svg")) for caption, draw in figures(game, result)),
        game=tables_html(game_tables(game)),
    )
    write_text(target, page)


def _tables(game: Game, result: ResultLike, max_queries: int | None) -> list[Table]:
    if is_ranking(result):
        return list(ranking_tables(result))
    return [*result_tables(result, game), *gap_tables(game, result, max_queries)]


def _figure(caption: str, svg: bytes) -> str:
    source, text = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", html.escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>'
