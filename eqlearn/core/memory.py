"""Refusing a job that cannot fit, before it starts."""

from eqlearn.core.errors import InputError

ALWAYS_FITS = 2**30
"""Below this many bytes, nobody needs to ask how much memory there is."""


def installed_bytes() -> int:
    import psutil

    return int(psutil.virtual_memory().total)


def require_memory(needed: float, job: str, advice: str) -> None:
    if needed > ALWAYS_FITS and needed > (installed := installed_bytes()):
        raise InputError(
            f"{job} would need about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {installed / 1e9:,.1f} GB; {advice}"
        )
