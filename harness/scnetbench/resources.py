"""The cores, memory and disk that this process may really use, inside a container or a SLURM job too."""

import os
from contextlib import suppress
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")


def cache_folder() -> Path:
    """Where downloads and private environments are kept."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SCNETBENCH_CACHE") or user_cache_path("scnetbench")).expanduser()


def granted_cores() -> int:
    """The fewest cores that the CPU affinity, the control group and SLURM allow."""
    from joblib import cpu_count

    slurm = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(cpu_count(), int(slurm)) if slurm else cpu_count()


def granted_memory() -> int:
    """The fewest bytes that the machine, the control groups around this process and SLURM allow."""
    import psutil

    limits = [psutil.virtual_memory().total, *_cgroup_limits()]
    per_node, per_core = (int(os.environ.get(f"SLURM_MEM_PER_{unit}", 0)) << 20 for unit in ("NODE", "CPU"))
    if per_node or per_core:
        limits.append(per_node or per_core * granted_cores())
    return min(limits)


def in_gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"


def _cgroup_limits() -> list[int]:
    groups = ["/"]
    with suppress(OSError):
        groups += [line.rpartition(":")[2] for line in Path("/proc/self/cgroup").read_text().splitlines()]
    limits = []
    for group in {parent.relative_to("/") for each in map(Path, groups) for parent in (each, *each.parents)}:
        for file in (CGROUPS / group / "memory.max", CGROUPS / "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # No such group, or "max".
                limits.append(int(file.read_text()))
    return limits
