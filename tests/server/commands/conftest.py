"""Running `pulsemem` commands in this process, in an empty folder."""

import io
import json
from typing import NamedTuple

import pytest

from pulsemem.server.cli import main

sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Pulsemem:
    """Runs commands on one store and memory."""

    def __init__(self, options, capsys, monkeypatch):
        self.options, self._capsys, self._monkeypatch = options, capsys, monkeypatch

    def run(self, *arguments, stdin=""):
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main([str(each) for each in (arguments[0], *self.options, *arguments[1:])])
        return Result(exit.value.code, *self._capsys.readouterr())

    def __call__(self, *arguments, stdin=""):
        result = self.run(*arguments, stdin=stdin)
        assert result.status == 0, result.err
        return result.out

    def json(self, *arguments, stdin=""):
        return json.loads(self(*arguments, "--json", stdin=stdin))

    def error(self, *arguments, stdin=""):
        result = self.run(*arguments, stdin=stdin)
        assert (result.status != 0, result.err.count("\n")) == (True, 1), result
        return result.err


@pytest.fixture
def pulsemem(location, name, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    return Pulsemem(["--store", location, "--memory", name], capsys, monkeypatch)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
