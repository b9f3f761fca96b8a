"""A network of a command's own: the default ports are free, and nothing else is in reach."""

import subprocess

import pytest

# When the command ends, so does every process that it started.
_UNSHARE = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc".split()
_ISOLATED = [*_UNSHARE, "sh", "-c", 'ip link set lo up && "$@"', "sh"]


def isolated(*command: object) -> list[str]:
    """Wraps the command, or skips the test where that cannot be done."""
    if subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode != 0:
        pytest.skip("This needs user namespaces and iproute2.")
    return [*_ISOLATED, *map(str, command)]
