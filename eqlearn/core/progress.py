"""Progress of long jobs."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

Progress = bool | Callable[[int, int], None] | None
"""None: a bar at a terminal or in a notebook. True or False: always or never. Or a function(done, total)."""

Report = Callable[..., None]
"""Called as `report(done, note="")`."""

_QUIET_SECONDS = 0.5
_COUNT_ONLY = "{n:,}{unit} of at most {total:,} [{elapsed}{postfix}]"


def is_watched() -> bool:
    """Say whether standard error goes to a terminal or to a notebook's cell."""
    return sys.stderr is not None and (
        sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel.")
    )


@contextmanager
def reporting(progress: Progress, total: int, unit: str, budget: bool = False) -> Iterator[Report]:
    """Yield `report(done, note="")`. A job that ends quickly shows no bar.

    If `total` is a `budget`, which the job may not need, the count is shown without a bar or a time to go.
    """
    if callable(progress):
        yield lambda done, note="": progress(done, total)
        return
    wanted = sys.stderr is not None and (is_watched() if progress is None else progress)
    shows_at = time.monotonic() + _QUIET_SECONDS
    bar: Any = None
    with ExitStack() as stack:

        def report(done: int, note: str = "") -> None:
            nonlocal bar
            if bar is None:
                if not wanted or time.monotonic() < shows_at:
                    return
                from tqdm import tqdm

                options: dict[str, Any] = {
                    "unit": f" {unit}",
                    "unit_scale": True,
                    "leave": False,
                    "miniters": 0,
                    "bar_format": _COUNT_ONLY if budget else None,
                }
                bar = stack.enter_context(tqdm(total=total, initial=done, postfix=note, **options))
            if note:
                bar.set_postfix_str(note, refresh=False)
            bar.update(done - bar.n)

        yield report
