"""Refusing a job that cannot fit, before it starts."""

from eqlearn.core.errors import InputError
from eqlearn.core.resources import memory_room

ALWAYS_FITS = 2**27
"""Below this many bytes, nobody needs to ask how much memory there is."""


def fits(needed: float) -> bool:
    """Whether this process may take so many more bytes."""
    return needed <= ALWAYS_FITS or needed <= memory_room().free


def require_memory(needed: float, job: str, advice: str) -> None:
    if not fits(needed):
        room = memory_room()
        raise InputError(
            f"{job} would need about {_gigabytes(needed)} of memory, and {room.owner} has "
            f"{_gigabytes(room.limit)}, of which this process has {_gigabytes(room.free)} left; {advice}"
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"
