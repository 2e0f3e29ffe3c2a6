import argparse
import importlib
import pkgutil

from benchmarks import topics


def figure(value):
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Print a Markdown table for each topic."
)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(known)}; by default, all")
for name in parser.parse_args().topics or known:
    topic = importlib.import_module(f"{topics.__name__}.{name}")
    print(f"\n### {name}\n\n{topic.__doc__.strip()}\n")
    print("| case | eqlearn | baseline | ratio |\n|---|---|---|---|")
    for row in topic.rows():
        baseline = ratio = ""
        if row.baseline is not None:
            baseline = f"{figure(row.baseline)} {row.unit}, {row.baseline_name}"
            ratio = f"{figure(row.baseline / row.ours)}x" if row.ours else ""
        print(f"| {row.case} | {figure(row.ours)} {row.unit} | {baseline} | {ratio} |", flush=True)
