"""Timing one memory's calls through Python, through GraphQL and through the command line."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

from strawberry.utils.str_converters import to_snake_case

from pulsemem.graph import Memory, Store, connect

from .calls import SOURCE, Call, Command, Variables, schema
from .measuring import timed
from .rig import Place
from .servers import PULSEMEM, Client, peak_bytes, request, serving

_WORKER_START_SECONDS = 0.8
_CALL_SECONDS = 0.5
"""A call is repeated less often if its repeats have taken this long."""


class Timings(NamedTuple):
    """Seconds, by the label of the call or command."""

    python: dict[str, float]
    graphql: dict[str, float]
    commands: dict[str, float]
    first: float
    """The server's first answer, for which it loads the memory."""
    peak_bytes: int
    """The serving process's."""


def time_interfaces(
    place: Place, listed: Callable[[Store], Sequence[Call]], commands: Sequence[Command], folder: Path, repeats: int
) -> Timings:
    """One interface works at a time, and what it stored is forgotten before the next."""
    numbers, python, graphql, firsts = count(), {}, {}, []
    with connect(place.location) as store:
        memory = store.memory(place.name)
        for call in listed(store):
            method = call.python or getattr(Memory, to_snake_case(call.field))
            runs = _repeat(call, memory, numbers, repeats, partial(_in_python, method, memory))
            python[_label(call)] = median(runs[1:])
        _tidy(memory)
    with connect(place.location) as store:
        memory = store.memory(place.name)
        with serving(place.location) as server:
            time.sleep(_WORKER_START_SECONDS)
            for call in listed(store):
                with server.connect() as client:
                    runs = _repeat(call, memory, numbers, repeats, partial(_in_graphql, client, call, place.name))
                graphql[_label(call)] = median(runs[1:])
                firsts.append(runs[0])
            peak = peak_bytes(server.process)
        _tidy(memory)
        store.sweep()
    seconds = {_label(command): _run(command, place, folder) for command in commands}
    return Timings(python, graphql, seconds, firsts[0], peak)


def _label(timed_thing: Call | Command) -> str:
    if isinstance(timed_thing, Call):
        name = timed_thing.field
    else:
        name = f"pulsemem {re.match(r'keys list|[a-z-]+', timed_thing.line)[0]}"
    return f"`{name}`, {timed_thing.remark}" if timed_thing.remark else f"`{name}`"


def _repeat(
    call: Call, memory: Memory, numbers: Iterator[int], repeats: int, run: Callable[[Variables], float]
) -> list[float]:
    """Return the seconds of a first run, which warms up, and of at least three more."""
    seconds: list[float] = []
    while len(seconds) <= 3 or (len(seconds) <= repeats and sum(seconds[1:]) < _CALL_SECONDS):
        number = next(numbers)
        if call.before:
            call.before(memory, number)
        seconds.append(run(call.variables(number)))
    return seconds


def _in_python(method: Callable[..., object], memory: Memory, variables: Variables) -> float:
    return timed(method, memory, **{to_snake_case(name): value for name, value in variables.items()})


def _in_graphql(client: Client, call: Call, memory: str, variables: Variables) -> float:
    root = schema().query_type if call.field in schema().query_type.fields else schema().mutation_type
    arguments = root.fields[call.field].args
    variables = variables | ({"memory": memory} if "memory" in arguments else {})
    declared = ", ".join(f"${name}: {arguments[name].type}" for name in variables)
    passed = ", ".join(f"{name}: ${name}" for name in variables)
    declared, passed = (f"({listed})" if listed else "" for listed in (declared, passed))
    query = f"{root.name.lower()}{declared} {{ {call.field}{passed} {call.selection} }}"
    return client.seconds(request(query, **variables))


def _run(command: Command, place: Place, folder: Path) -> float:
    words = command.line.replace("{place}", "--store {store} --memory {memory}").split()
    arguments = [word.format(store=place.location, memory=place.name) for word in words]
    try:
        return timed(subprocess.run, [*PULSEMEM, *arguments], cwd=folder, capture_output=True, text=True, check=True)
    except subprocess.CalledProcessError as error:
        raise RuntimeError(f"pulsemem {' '.join(arguments)} failed: {error.stderr}") from None


def _tidy(memory: Memory) -> None:
    memory.forget_source(SOURCE)
    memory.consolidate()
