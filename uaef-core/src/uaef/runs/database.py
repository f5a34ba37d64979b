"""Safe ways to make, open and write a run's SQLite file."""

import os
import sqlite3
from collections.abc import Iterator, Set
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from uaef.errors import UsageError
from uaef.runs.migrations import APPLICATION_ID, FORMAT_VERSION, format_of, migrate
from uaef.runs.rows import as_json

_APPLICATION_ID_OFFSET = 68
_OWNER_ONLY = 0o600  # Windows ignores it: there a file gets its folder's permissions
_SECONDS_TO_WAIT_FOR_OTHERS = 60
_SIDE_FILES = ("-wal", "-shm", "-journal")
_CACHE = 4_000  # KB
_PARTS = count()


class _Reading:
    """Within it, what a faulty file raises becomes a message. It is entered for every row."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        is_callers = isinstance(error, (UsageError, sqlite3.ProgrammingError))
        if not is_callers and isinstance(error, (sqlite3.DatabaseError, ValueError, KeyError)):
            raise UsageError(_unreadable(self._path, error)) from None


class RunFile:
    """Reads an older format from a migrated copy, and migrates the file only to write to it."""

    _version: object = None
    _documents_kept = 0

    def __init__(self, path: Path) -> None:
        self._path, self._connection = path, connect(path)
        self.reading = _Reading(path)
        self._is_copy = format_of(self._connection) < FORMAT_VERSION
        if self._is_copy:
            with self.reading, closing(self._connection) as original, ExitStack() as stack:
                # SQLite makes it for its owner alone, and removes it.
                self._connection = sqlite3.connect("", check_same_thread=False)
                stack.callback(self.close)
                self._connection.execute("PRAGMA journal_mode = OFF")
                original.backup(self._connection)
                migrate(self._connection)
                stack.pop_all()
        # One conversation's scores lie on as many pages as there are metrics.
        self.rows(f"PRAGMA cache_size = -{_CACHE}")

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        """All at once, since a query that stays open would lock a writer out."""
        with self.reading:
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def version(self) -> object:
        """It changes whenever anyone writes to the file, except through `keep` here."""
        changes = self._connection.total_changes - self._documents_kept
        return self._connection, changes, self.value("PRAGMA data_version")

    def keep(self, name: str, value: Any) -> None:
        with self.writing() as connection:
            keep(connection, name, value)
            self._documents_kept += 1

    def memory(self) -> dict[object, Any]:
        """A place for what was read, which is emptied when the file changes."""
        if (version := self.version()) != self._version:
            self._version, self._memory = version, dict[object, Any]()
        return self._memory

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with sole_writer(self._path), _writing(self._path):
            if self._is_copy:
                with closing(connect(self._path)) as original:
                    migrate(original)
                self.close()
                self._connection, self._is_copy = connect(self._path), False
            with self._connection:
                yield self._connection


class RunFilePart(RunFile):
    """Answers every query as if the file held only the conversations at these positions."""

    def __init__(self, whole: RunFile, positions: Set[int]) -> None:
        self._whole: RunFile = whole._whole if isinstance(whole, RunFilePart) else whole
        self._positions, self.reading = positions, whole.reading
        self._ready: sqlite3.Connection | None = None
        self._test = f"selected_{next(_PARTS)}"
        self._shadows = ", ".join(
            f"{table} AS (SELECT * FROM main.{table} WHERE {self._test}(position))"
            for table in ("conversations", "transcripts", "scores", "overridden", "checks")
        )

    def close(self) -> None:
        self._whole.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        if self._ready is not self._whole._connection:  # migrating the file opens it anew
            self._ready = self._whole._connection
            self._ready.create_function(self._test, 1, self._positions.__contains__)
        return self._whole.rows(f"WITH {self._shadows} {query}", *values)

    def version(self) -> object:
        return self._whole.version()

    def writing(self) -> NoReturn:
        raise UsageError("Only a whole run can be written to, and this is a selection.")


def keep(connection: sqlite3.Connection, name: str, value: Any) -> None:
    connection.execute("INSERT OR REPLACE INTO documents VALUES (?, ?)", [name, as_json(value)])


@contextmanager
def drafting(path: Path, info: object) -> Iterator[Path]:
    """An empty run beside `path`, which is removed again unless it is published."""
    draft = _beside(path, "-new")
    _remove(draft, "", *_SIDE_FILES)
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL, _OWNER_ONLY))
    try:
        with _writing(path), closing(sqlite3.connect(draft)) as connection, connection:
            connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY")
            migrate(connection)
            keep(connection, "info", info)
        yield draft
    finally:
        _remove(draft, "", *_SIDE_FILES)


def publish(draft: Path, path: Path) -> None:
    """The run appears under its name whole or not at all. Nothing may have the draft open."""
    _remove(path, *_SIDE_FILES)  # an earlier run's would corrupt this one
    draft.replace(path.resolve())


def is_run(path: Path) -> bool:
    """Going by its header alone, so that a damaged run counts too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(_APPLICATION_ID_OFFSET)
        return int.from_bytes(file.read(4)) == APPLICATION_ID


def connect(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise UsageError(f"There is no run file at {path}.")
    try:
        try:
            return _checked(path, "mode=rw")
        except sqlite3.OperationalError as error:
            # A killed run of format 1 stays in WAL mode, which needs a folder to write in.
            in_need = ("SQLITE_READONLY_DIRECTORY", "SQLITE_CANTOPEN")
            is_whole = not any(_beside(path, suffix).exists() for suffix in _SIDE_FILES)
            if error.sqlite_errorname not in in_need or not is_whole:
                raise
            return _checked(path, "mode=ro&immutable=1")
    except sqlite3.DatabaseError as error:
        foreign = error.sqlite_errorcode == sqlite3.SQLITE_NOTADB
        raise UsageError(_not_a_run(path) if foreign else _unreadable(path, error)) from None


def _checked(path: Path, mode: str) -> sqlite3.Connection:
    with ExitStack() as stack:
        connection = sqlite3.connect(
            f"{path.resolve().as_uri()}?{mode}",
            timeout=_SECONDS_TO_WAIT_FOR_OTHERS,
            uri=True,
            # Results come from another thread when the caller has an event loop of its own.
            check_same_thread=False,
        )
        stack.callback(connection.close)
        if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise UsageError(_not_a_run(path))
        if (found := format_of(connection)) > FORMAT_VERSION:
            raise UsageError(
                f"{path} has format {found}, and this UAEF reads up to {FORMAT_VERSION}. "
                "Upgrade it."
            )
        stack.pop_all()
    return connection


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed run leaves no stale one."""
    from filelock import FileLock, Timeout

    file = _beside(path, "-lock")
    if not file.parent.is_dir():
        raise UsageError(f"There is no folder {file.parent}.")
    lock = FileLock(file, timeout=0, mode=_OWNER_ONLY)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another process is writing {path.name}. Wait for it to end.") from None
    except OSError as error:
        raise UsageError(unwritable(path, error.strerror)) from None
    try:
        yield
    finally:
        # Removed while it is held, which a rival notices. Windows removes it on release.
        with suppress(OSError):
            file.unlink()
        lock.release()


def unwritable(path: Path, cause: object) -> str:
    return f"{path.name} could not be written ({cause}): check its permissions and the free space."


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise UsageError(unwritable(path, error)) from None


def _unreadable(path: Path, error: Exception) -> str:
    if isinstance(error, sqlite3.OperationalError) and "malformed JSON" not in str(error):
        return f"{path} cannot be read: {error}."
    return f"{path} is damaged, or was copied only in part. Copy it again, or repeat the run."


def _not_a_run(path: Path) -> str:
    return f"{path} is not a run file. `uaef run` makes one."


def _beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


def _remove(path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        _beside(path, suffix).unlink(missing_ok=True)
