"""Brings back node-plugins/ in a home that Hermes restored from a backup, or cloned.

The command line writes the archive, and unpacks it in the same way: see its install/archive.ts.
"""

import os
import tempfile
from pathlib import Path

from .threads import logger

_ARCHIVE = Path("plugins", ".node-plugins.tgz")
_STAMP = Path("node_modules", ".archive-checksum")
# node_modules holds the stamp, so it comes last.
_PARTS = ("package.json", "package-lock.json", "tarballs", "node_modules")


def _checksum(archive: Path) -> str:
    """A gzip file ends with the checksum and length of what it holds."""
    with archive.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        return file.read().hex()


def _is_current(project: Path, checksum: str) -> bool:
    stamp = project / _STAMP
    return stamp.exists() and stamp.read_bytes() == checksum.encode()


def _unpack(archive: Path, project: Path, checksum: str) -> None:
    import tarfile

    project.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=project) as name:
        scratch = Path(name)
        with tarfile.open(archive, "r|gz") as packed:
            # It is code that is about to run, as trusted as this file beside it.
            packed.extraction_filter = lambda member, _: member
            packed.extractall(scratch)
        (scratch / _STAMP).write_text(checksum, "ascii")
        # Another process may have finished meanwhile.
        if _is_current(project, checksum):
            return
        for part in (each for each in _PARTS if (scratch / each).exists()):
            if (project / part).exists():
                (project / part).rename(scratch / f"old-{part}")
            (scratch / part).rename(project / part)


def restore_packages(home: Path) -> None:
    """After a failure, each plugin whose code is missing fails to load and says how to mend it."""
    archive, project = home / _ARCHIVE, home / "node-plugins"
    try:
        if archive.exists() and not _is_current(project, checksum := _checksum(archive)):
            _unpack(archive, project, checksum)
    except Exception as error:
        logger.warning("cannot unpack %s: %s", archive, error)
