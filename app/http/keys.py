"""Keys: those in the settings or, where a setting is empty, those in the data folder."""

import hashlib
import hmac
import logging
import os
import secrets
import tempfile
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from filelock import FileLock

from app.errors import Conflict
from app.settings import Settings

REREAD_AFTER_S = 1

logger = logging.getLogger(__name__)


class Role(StrEnum):
    API = "api"  # may do everything
    SEND = "send"  # may only send events
    READ = "read"  # may only read, where reads are private


class Keys:
    """Every process that shares the data folder follows its key files without a restart."""

    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data_dir
        self._given: dict[Role, list[str]] = {
            role: [key.get_secret_value() for key in getattr(settings, f"{role}_key")]
            for role in Role
        }
        self._digests: list[tuple[bytes, Role]] = []
        self._reread_at = 0.0

    def prepare(self) -> None:
        """See that there is a key for writes, and say where it is."""
        if not self._given[Role.API]:
            self.current(Role.API)
            logger.info("the key for writes is in %s", self._file(Role.API))

    def current(self, role: Role) -> str:
        """The key to hand out, which is made if there is none."""
        if not self._accepted(role):
            self._write(role)
        return self._accepted(role)[0]

    def rotate(self, role: Role) -> None:
        """Make a new key. The one it replaces is accepted until it is retired."""
        self._require_files(role)
        self._write(role, replace=True)

    def retire(self, role: Role) -> None:
        self._require_files(role)
        self._file(role, ".previous").unlink(missing_ok=True)

    def role_of(self, key: str) -> Role | None:
        """Digests are compared in constant time, so timing tells neither content nor length."""
        digest = _digest(key)
        if time.monotonic() < self._reread_at and (role := self._match(digest)):
            return role
        self._digests = [(_digest(known), role) for role in Role for known in self._accepted(role)]
        self._reread_at = time.monotonic() + REREAD_AFTER_S
        return self._match(digest)

    def _match(self, digest: bytes) -> Role | None:
        roles = [role for known, role in self._digests if hmac.compare_digest(known, digest)]
        return roles[0] if roles else None

    def _accepted(self, role: Role) -> list[str]:
        if self._given[role]:
            return self._given[role]
        keys = []
        for file in self._file(role), self._file(role, ".previous"):
            with suppress(FileNotFoundError):
                keys += file.read_text().split()
        return keys

    def _write(self, role: Role, *, replace: bool = False) -> None:
        file = self._file(role)
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "keys.lock"):
            if replace and file.exists():
                _save(self._file(role, ".previous"), file.read_text())
            if replace or not self._accepted(role):  # another process may have come first
                _save(file, secrets.token_hex(32) + "\n")

    def _require_files(self, role: Role) -> None:
        if self._given[role]:
            raise Conflict(
                f"QUAKECAST_{role.name}_KEY is set, so change it there. It may hold the new key "
                "and the old one, separated by a comma."
            )

    def _file(self, role: Role, suffix: str = "") -> Path:
        return self._folder / f"{role}-key{suffix}"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _save(file: Path, text: str) -> None:
    """All at once, and readable by the owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    if os.name == "posix" and os.geteuid() == 0:  # or `sudo` would lock the service out of its key
        os.chown(draft.name, file.parent.stat().st_uid, -1)
    Path(draft.name).replace(file)
