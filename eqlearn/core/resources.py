"""The memory and the cores that this process may use, within its cgroup, ulimit and affinity."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class MemoryRoom(NamedTuple):
    """A limit in bytes, how much of it this process has not used, and whose limit it is."""

    free: int
    limit: int
    owner: str


def memory_room() -> MemoryRoom:
    """The limit that leaves the least room. Other processes are not counted, as they come and go."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    limits = [(psutil.virtual_memory().total, used.rss, "this machine")]
    for limit in (
        _cgroup_settings("memory", "memory.max"),
        _cgroup_settings("memory", "memory.limit_in_bytes"),
    ):
        limits += [(numbers[0], used.rss, "this container") for numbers in limit]
    if psutil.LINUX:  # Elsewhere these limits are missing, or not enforced.
        for kind, size, name in (psutil.RLIMIT_AS, used.vms, "-v"), (psutil.RLIMIT_DATA, used.data, "-d"):
            if (soft := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append((soft, size, f"the limit set by ulimit {name}"))
    return min(MemoryRoom(max(limit - size, 0), limit, owner) for limit, size, owner in limits)


def usable_cores() -> int:
    """How many threads can run at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_core_quotas()])


@cache
def _core_quotas() -> list[int]:
    """Cached, as every run asks."""
    shares = [quota / period for quota, period in _cgroup_settings("cpu", "cpu.max")]
    for folder in _cgroup_folders("cpu"):
        if quota := _numbers(folder / "cpu.cfs_quota_us"):
            shares += [quota[0] / period for period in _numbers(folder / "cpu.cfs_period_us")]
    return [math.ceil(share) for share in shares]


def _cgroup_settings(controller: str, name: str) -> list[list[int]]:
    return [numbers for folder in _cgroup_folders(controller) if (numbers := _numbers(folder / name))]


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's cgroup and all above it, whose limits bind too. Version 2 names no controllers."""
    for line in _text(_MEMBERSHIPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            path = PurePosixPath(group.lstrip("/"))
            yield from (_CGROUPS / controllers / level for level in (path, *path.parents))


def _numbers(file: Path) -> list[int]:
    """Those in a file of a cgroup. There are none if it is missing, or says "max" or -1 for no limit."""
    words = _text(file).split()
    return list(map(int, words)) if all(map(str.isdigit, words)) else []


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
