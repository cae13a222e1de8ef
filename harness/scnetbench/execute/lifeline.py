"""Cleaning up after this process, however it ends."""

import os
import subprocess


def lifeline(command: str, *arguments: str) -> subprocess.Popen[bytes] | None:
    """A shell, in a process group of its own, that runs a command when its input closes: at our death at the latest."""
    if os.name != "posix":
        return None
    return subprocess.Popen(["/bin/sh", "-c", f"read _; {command}", *arguments], stdin=subprocess.PIPE, process_group=0)
