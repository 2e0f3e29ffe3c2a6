import argparse
import importlib
import pkgutil

from benchmarks import topics
from benchmarks.harness import Row


def figure(value):
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def compared(row):
    baseline = ratio = ""
    if row.baseline is not None:
        baseline = f"{figure(row.baseline)} {row.unit}, {row.baseline_name}"
        ratio = f"{figure(row.baseline / row.ours)}x" if row.ours else ""
    return row.case, f"{figure(row.ours)} {row.unit}", baseline, ratio


known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Print a Markdown table for each topic."
)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(known)}; by default, all")
for name in parser.parse_args().topics or known:
    topic = importlib.import_module(f"{topics.__name__}.{name}")
    print(f"\n### {name}\n\n{topic.__doc__.strip()}\n")
    columns = getattr(topic, "COLUMNS", ("case", "eqlearn", "baseline", "ratio"))
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in topic.rows():
        print(f"| {' | '.join(compared(row) if isinstance(row, Row) else row)} |", flush=True)
