"""Finding an interpreter that has graph-tool, which is not on PyPI, or building one."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from scnetbench import Unavailable, cache_folder

VARIABLE = "SCNETBENCH_GRAPH_TOOL_PYTHON"
PINNED_VERSION = "2.98"
ADVICE = (
    f"Install graph-tool (conda-forge: graph-tool-base; Debian: python3-graph-tool) and set {VARIABLE} to its Python."
)

# Run in a process of its own: the caller may have an event loop already, as a notebook does.
_INSTALL = f"""
import asyncio, sys, rattler

async def install():
    processor = rattler.VirtualPackageOverrides(archspec=rattler.Override.string(sys.argv[2]))
    machine = rattler.VirtualPackage.detect(processor)
    records = await rattler.solve(["conda-forge"], ["graph-tool-base =={PINNED_VERSION}"], virtual_packages=machine)
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(install())
"""
_PRINT_VERSION = "import graph_tool; print(graph_tool.__version__.split()[0])"


def graph_tool_version() -> str:
    """The version that fits will use. It builds nothing."""
    python = _users_python()
    return PINNED_VERSION if python is None else _version_in(python) or "missing"


def graph_tool_command() -> list[str]:
    """The command that starts an interpreter with graph-tool."""
    python = _users_python()
    if python is None:
        return [str(_private_python()), "-I"]
    if _version_in(python) is None:
        raise Unavailable(f"{VARIABLE} names {python}, which cannot import graph_tool. {ADVICE}")
    return [python]


def _users_python() -> str | None:
    if find_spec("graph_tool") and _version_in(sys.executable):
        return sys.executable
    return os.environ.get(VARIABLE) or None


@cache
def _version_in(python: str) -> str | None:
    try:
        return _run(python, "-c", _PRINT_VERSION)
    except OSError:
        return None


def _private_python() -> Path:
    from filelock import FileLock

    if platform.system() == "Windows":
        raise Unavailable("graph-tool has no build for Windows. Run scnetbench under WSL to get SBM.")
    prefix = cache_folder() / f"graph-tool-{PINNED_VERSION}-{_instruction_set()}"
    python, complete = prefix / "bin" / "python", prefix / "complete"
    if complete.exists():
        return python
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not complete.exists():
                print(f"Installing graph-tool for SBM, once, in {prefix} (about 170 MB to download).", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)  # Whatever an interrupted attempt left.
                _run(sys.executable, "-c", _INSTALL, str(prefix), _instruction_set())
                _run(str(python), "-I", "-c", _PRINT_VERSION)
                complete.touch()
    except OSError as error:
        raise Unavailable(f"graph-tool could not be installed from conda-forge ({error}). {ADVICE}") from error
    return python


def _instruction_set() -> str:
    """Such as ``x86_64_v3``. Builds are tuned to it, and the nodes of a cluster may differ yet share one cache.

    The processor's own name would not do: a channel or mirror that has no entry for that model offers no build at all.
    """
    from archspec.cpu import host

    return str(host().generic.name)


def _run(*command: str) -> str:
    """What a command prints. Any failure is an ``OSError``, with the last line of its complaint."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2].strip() or f"exit status {done.returncode}")
    return done.stdout.strip()
