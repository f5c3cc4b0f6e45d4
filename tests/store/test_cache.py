import os
import random
import stat
from pathlib import Path

import pytest
from helpers import write

from benchlog import limits
from benchlog.store import cache

VALUE = b"".join(b"%d," % number for number in range(3000))


def files():
    return sorted(cache.folder().iterdir())


def test_what_was_saved_last_is_loaded():
    cache.save("a", b"1")
    cache.save("b", b"2")
    cache.save("b", VALUE)
    assert [cache.load(key) for key in "abc"] == [b"1", VALUE, b""]
    assert len(files()) == 2


def test_only_the_user_can_read_it(monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", "")
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    cache.save("a", b"1")
    assert cache.folder().is_relative_to(Path.cwd())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache.folder(), *files())] == [0o700, 0o600]


def test_damage_never_gives_another_value():
    choose = random.Random(0)
    for _ in range(60):
        cache.save("a", VALUE)
        assert cache.load("a") == VALUE
        (file,) = files()
        content = bytearray(file.read_bytes())
        for index in choose.sample(range(len(content)), choose.choice([1, 5, 200])):
            content[index] ^= 1 << choose.randrange(8)
        file.write_bytes(content[: choose.choice([None, None, 0, 100])])
        assert cache.load("a") in (b"", VALUE)


def test_no_file_but_its_own_is_changed_or_removed(monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 100)
    cache.save("a", b"1")
    (link,) = files()
    link.unlink()
    others = [write("notes.txt", "mine" * 100), write(cache.folder() / "notes.txt", "mine" * 100)]
    link.symlink_to(others[0].absolute())
    for key in "abcdefgh":
        cache.save(key, b"2")
    assert [file.read_text() for file in others] == ["mine" * 100] * 2


def save_in_the_past(key, size, seconds):
    cache.save(key, random.Random(key).randbytes(size))
    os.utime(cache.folder() / f"{key}.runs", (seconds, seconds))


@pytest.mark.parametrize(
    ("size", "kept"),
    [
        pytest.param(900, "abcd", id="it fits"),
        pytest.param(1000, "acd", id="the longest unused makes room"),
        pytest.param(3900, "d", id="a large one displaces all"),
        pytest.param(4000, "abc", id="one over the limit displaces none"),
    ],
)
def test_the_limit(monkeypatch, size, kept):
    monkeypatch.setattr(limits, "CACHE_BYTES", 4000)
    for seconds, key in enumerate("abc"):
        save_in_the_past(key, 1000, seconds)
    cache.load("a")
    os.utime(cache.folder() / "a.runs", ((cache.folder() / "a.runs").stat().st_mtime / 2,) * 2)  # well before d
    cache.save("d", random.Random(0).randbytes(size))
    assert "".join(file.stem for file in files()) == kept


def test_a_full_disk_leaves_the_earlier_value_and_no_scratch_file(monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    cache.save("a", b"1")
    monkeypatch.setattr(os, "replace", refuse)
    cache.save("a", b"2")
    assert (cache.load("a"), len(files())) == (b"1", 1)


def test_a_folder_that_cannot_be_made_is_no_error(monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", str(write("file", "") / "cache"))
    cache.save("a", b"1")
    assert cache.load("a") == b""
