import os
import sys

import psutil
import pytest

from eqlearn.core import resources

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups and enforced ulimits are Linux's")


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def write(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_core_quotas", resources._core_quotas.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(8)))
    return write


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        (
            "0::/job/step",
            {"job/step/memory.max": "max", "job/memory.max": "1000000", "job/cpu.max": "250000 100000"},
        ),
        ("0::/", {"memory.max": "1000000", "cpu.max": "300000 100000"}),
        (
            "4:memory:/docker/unmounted\n2:cpu,cpuacct:/job",
            {
                "memory/memory.limit_in_bytes": "1000000",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/job/cpu.cfs_quota_us": "150000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "50000",
            },
        ),
    ],
)
def test_the_limits_of_a_cgroup_and_of_those_above_it_bind(cgroups, memberships, files):
    cgroups(memberships, files)
    assert resources.memory_room() == (0, 1_000_000, "this container")
    assert resources.usable_cores() == 3


def test_without_a_quota_the_cores_are_those_of_the_affinity(cgroups):
    cgroups("0::/", {"memory.max": "max", "cpu.max": "max 100000"})
    assert resources.usable_cores() == 8
    assert resources.memory_room().owner != "this container"


def test_ulimit_leaves_what_the_process_has_not_yet_mapped():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2 * 10**8, before[1]))
    try:
        room = resources.memory_room()
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert "ulimit -v" in room.owner
    assert room.free == pytest.approx(2 * 10**8, rel=0.1)
