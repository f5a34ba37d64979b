"""The run file's format, and safe ways to open it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from uaef.errors import UsageError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"UAEF")
_APPLICATION_ID_OFFSET = 68
_OWNER_ONLY = 0o600
_SECONDS_TO_WAIT_FOR_OTHERS = 60
_SIDE_FILES = ("-wal", "-shm", "-journal")
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = MEMORY;
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE conversations (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, id_generated INTEGER NOT NULL, case_id TEXT,
    opening TEXT NOT NULL, started_at TEXT, passed INTEGER NOT NULL, metadata TEXT NOT NULL,
    labels TEXT NOT NULL
);
CREATE TABLE transcripts (position INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE scores (
    metric TEXT NOT NULL, position INTEGER NOT NULL, status TEXT NOT NULL, score REAL,
    probability REAL, passed INTEGER, decided_by TEXT, reason TEXT NOT NULL, metadata TEXT NOT NULL,
    PRIMARY KEY (metric, position)
) WITHOUT ROWID;
CREATE TABLE problems (file TEXT NOT NULL, line INTEGER, cause TEXT NOT NULL, whole_file INTEGER);
"""


@contextmanager
def drafting(path: Path, info_json: str) -> Iterator[Path]:
    """An empty run beside `path`, which is removed again unless it is published."""
    draft = path.resolve().with_name(path.resolve().name + "-new")
    _remove(draft, "", *_SIDE_FILES)
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL, _OWNER_ONLY))
    try:
        try:
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(_SCHEMA)
                connection.execute("INSERT INTO documents VALUES ('info', ?)", [info_json])
                connection.commit()
        except sqlite3.OperationalError as error:
            raise UsageError(unwritable(path, error)) from None
        yield draft
    finally:
        _remove(draft, "", *_SIDE_FILES)


def publish(draft: Path, path: Path) -> None:
    """The run appears under its name whole or not at all. Nothing may have the draft open."""
    path = path.resolve()
    _remove(path, *_SIDE_FILES)  # an earlier run's would corrupt this one
    draft.replace(path)


def _remove(path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def is_run(path: Path) -> bool:
    """Going by its header alone, so that a damaged run counts too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(_APPLICATION_ID_OFFSET)
        return int.from_bytes(file.read(4)) == _APPLICATION_ID


def unwritable(path: Path, error: sqlite3.Error) -> str:
    return f"{path.name} could not be written ({error}): check its permissions and the free space."


def unreadable(path: Path, error: sqlite3.DatabaseError) -> str:
    if isinstance(error, sqlite3.OperationalError):
        return f"{path} cannot be read: {error}."
    return damaged(path)


def damaged(path: Path) -> str:
    return f"{path} is damaged, or was copied only in part. Copy it again, or repeat the run."


def connect(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise UsageError(f"There is no run file at {path}.")
    try:
        connection = sqlite3.connect(
            f"{path.resolve().as_uri()}?mode=rw",
            _SECONDS_TO_WAIT_FOR_OTHERS,
            uri=True,
            # Results come from another thread when the caller has an event loop of its own.
            check_same_thread=False,
        )
    except sqlite3.OperationalError as error:
        raise UsageError(unreadable(path, error)) from None
    try:
        _check_format(connection, path)
    except UsageError:
        connection.close()
        raise
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    not_a_run = f"{path} is not a run file. `uaef run` makes one."
    try:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        foreign = error.sqlite_errorcode == sqlite3.SQLITE_NOTADB
        raise UsageError(not_a_run if foreign else unreadable(path, error)) from None
    if application != _APPLICATION_ID:
        raise UsageError(not_a_run)
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{path} has format {version}, and this UAEF reads up to {FORMAT_VERSION}. Upgrade it."
        )


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed run leaves no stale one."""
    from filelock import FileLock, Timeout

    path = path.resolve()
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}.")
    lock = FileLock(path.with_name(path.name + "-lock"), timeout=0, mode=_OWNER_ONLY)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another process is writing {path.name}. Wait for it to end.") from None
    try:
        yield
    finally:
        # Removed while it is held, which a rival notices. Windows removes it on release.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
