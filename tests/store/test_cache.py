import os
import random
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import diskcache
import pytest
from helpers import write

from benchlog import limits
from benchlog.store import cache

VALUE = b"".join(b"%d," % number for number in range(3000))


def database():
    return Path(cache.folder(), "cache.db")


def test_what_was_saved_is_loaded():
    cache.save({"a": b"1", "b": VALUE})
    assert cache.load(["b", "c"]) == {"b": VALUE}


def test_the_folder_is_the_users_own(monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", "")
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    cache.save({"a": b"1"})
    assert database().is_relative_to(Path.cwd())
    assert stat.S_IMODE(database().parent.stat().st_mode) == 0o700


def test_damage_never_gives_another_value_and_is_mended():
    choose = random.Random(0)
    for _ in range(60):
        cache.save({"a": VALUE})
        content = bytearray(database().read_bytes())
        used = [index for index, byte in enumerate(content) if byte]
        for index in choose.sample(used, choose.choice([1, 5, 200])):
            content[index] ^= 1 << choose.randrange(8)
        database().write_bytes(content[: choose.choice([None, None, 100, len(content) // 2])])
        assert cache.load(["a"]) in ({}, {"a": VALUE})
        cache.save({"a": VALUE})
        cache.save({"a": VALUE})  # the first may be what finds the damage
        assert cache.load(["a"]) == {"a": VALUE}


def test_mending_removes_nothing_but_the_cache(monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", ".")
    kept = write("notes.txt", "mine")
    write(database(), "no database")
    assert cache.load(["a"]) == {}
    assert list(Path().iterdir()) == [kept]


def test_a_pickle_in_the_cache_is_not_run():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    with diskcache.Cache(cache.folder()) as planted:
        planted["a"] = Trap()
    assert cache.load(["a"]) == {}
    assert not os.path.exists("sprung")


def test_the_longest_unused_go_when_it_is_full(monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 1 << 20)
    keys = list(map(str, range(60)))
    for key in keys:
        cache.save({key: random.Random(key).randbytes(40_000)})
        assert cache.load(["0"])
        assert sum(file.stat().st_size for file in Path(cache.folder()).rglob("*")) <= 1 << 20
    assert cache.load(["1", "59"]).keys() == {"59"}


def test_a_large_value_displaces_as_many_small_ones_as_it_takes(monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 1 << 20)
    cache.save({str(key): random.Random(key).randbytes(10_000) for key in range(80)})
    cache.save({"large": random.Random(0).randbytes(600_000)})
    assert database().stat().st_size <= 1 << 20
    assert cache.load(["0", "large"]).keys() == {"large"}


def test_a_cache_that_another_process_holds_is_left_as_it_is(monkeypatch):
    cache.save({"a": b"1"})
    held = cache._opened()
    monkeypatch.setattr(cache, "_opened", lambda: held)
    held._con.execute("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(database(), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        cache.save({"a": b"2"})
    assert cache.load(["a"]) == {"a": b"1"}


@pytest.mark.parametrize("error", [OSError(30, "Read-only file system"), sqlite3.OperationalError("disk is full")])
def test_a_disk_that_cannot_be_written_is_no_error(monkeypatch, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(diskcache.Cache, "set", refuse)
    cache.save({"a": b"1"})
    assert cache.load(["a"]) == {}
