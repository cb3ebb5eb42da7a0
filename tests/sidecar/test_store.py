import sqlite3

import pytest

from callboard.errors import Refusal
from callboard.store.database import Store
from callboard.store.migrations import STEPS, migrate


def version(database):
    return database.execute("PRAGMA user_version").fetchone()[0]


def test_a_step_is_taken_once_and_whole_or_not_at_all():
    database = sqlite3.connect(":memory:", isolation_level=None)
    migrate(database)
    database.execute("INSERT INTO sessions VALUES ('a', 'kept')")
    with pytest.raises(sqlite3.Error):
        migrate(database, [*STEPS, "DELETE FROM sessions; NONSENSE"])
    assert version(database) == len(STEPS)
    for _ in range(2):
        migrate(database, [*STEPS, "ALTER TABLE sessions ADD note DEFAULT 'new'"])
    assert database.execute("SELECT * FROM sessions").fetchall() == [("a", "kept", "new")]


def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    database = sqlite3.connect(tmp_path / "db", isolation_level=None)
    migrate(database, [*STEPS, "CREATE TABLE future (x)"])
    with pytest.raises(Refusal, match="newer Callboard"):
        Store(tmp_path / "db")
    assert version(database) == len(STEPS) + 1


@pytest.mark.parametrize("damaged", [b"{", b"[1]", b'["\xff"]', 3.5])
def test_a_stored_value_that_cannot_be_read_gives_way(tmp_path, damaged):
    store = Store(tmp_path / "db")
    store.save_json("names", ["a"])
    assert store.load_json("names", list[str], []) == ["a"]
    store.prefer("names", damaged)
    assert store.load_json("names", list[str], []) == []
