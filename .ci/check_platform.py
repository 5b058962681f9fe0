"""Say so, before pip fails, where the pinned packages have no wheels. Runs on old Pythons too."""

import platform
import sys

SUPPORTED = """
Quakecast installs with Python 3.11 to 3.14 on
  - Linux with glibc 2.28 or later (Debian 10, Ubuntu 20.04, RHEL 8), on x86-64 or ARM64;
  - macOS 14 or later, on Apple silicon;
  - Windows, inside WSL 2.
Name another Python with `make PYTHON=python3.12`. Elsewhere, use `docker compose up`."""


def obstacle(python, system, machine, version):
    """`version` is that of macOS, or of glibc on Linux."""
    numbers = tuple(int(part) for part in version.split(".")[:2] if part)
    if not (3, 11) <= python <= (3, 14):
        return "This is Python {}.{}.".format(*python)
    if system == "Darwin":
        if machine != "arm64":
            return "This Python is built for an Intel Mac."
        return "This is macOS " + version + "." if numbers < (14,) else None
    if system != "Linux" or machine not in ("x86_64", "aarch64"):
        return "This is " + system + " on " + machine + "."
    return "This Linux has an older glibc, or none, as Alpine." if numbers < (2, 28) else None


if __name__ == "__main__":
    library, release = platform.libc_ver()
    version = platform.mac_ver()[0] or (release if library == "glibc" else "")
    found = obstacle(sys.version_info[:2], platform.system(), platform.machine(), version)
    sys.exit(found and found + SUPPORTED)
