"""`watch`: the order of time, stations, bad readings and silence."""

import io
import json
import subprocess
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from ..conftest import PULSEMEM
from . import conftest
from .conftest import sqlite_only

pytestmark = sqlite_only
START = datetime(2026, 3, 1, tzinfo=UTC)


def at(minute):
    return (START + timedelta(minutes=minute)).strftime("%Y-%m-%d %H:%M:%S")


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def levels(minutes):
    return table("time,level", [(at(minute), minute % 7 + 0.5) for minute in minutes])


def held(memory):
    """Return each stream's number of steps and its channels, by the end of its name."""
    return {each.name.partition(".csv")[2] or each.name: (each.steps, each.channels) for each in memory.streams().items}


def test_a_newest_first_file_is_fed_in_order_of_time_and_goes_on(pulsemem, write, memory):
    pulsemem("watch", write("a.csv", levels(range(299, -1, -1))))
    pulsemem("watch", write("a.csv", levels(range(349, -1, -1))))
    pulsemem("watch", write("a.csv", levels(range(399, 99, -1))))
    [stream] = memory.streams().items
    assert [(seen.time - START).seconds // 60 for seen in memory.history(stream.name).items] == list(range(400))


def test_repeated_and_late_rows_are_reported(pulsemem, write):
    pulsemem("watch", write("a.csv", levels([*range(50), *range(51, 100)])))
    assert "Not learned: 1 late row." in pulsemem.run("watch", write("a.csv", levels(range(101)))).err
    assert "0 new steps" in pulsemem.run("watch", "a.csv").err
    said = pulsemem.run("watch", stdin=levels([0, 1, 1, 2, 0])).err
    assert ("00:01:00+00:00 is repeated" in said, "1 repeated row and 1 late row" in said) == (True, True)


def test_a_gap_raises_the_alarm(pulsemem, write):
    shown = pulsemem("watch", write("a.csv", levels([*range(98), *range(10_080, 10_090)])))
    assert shown == "step 98  2026-03-08T00:00:00+00:00  anomaly 1.00  ALARM  after a gap\n"


def test_the_hour_that_clocks_repeat_is_not_late(pulsemem):
    times = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"]
    rows = table("time,level", [(f"2026-10-25 {time}", place) for place, time in enumerate(times)])
    shown = pulsemem("watch", "--timezone", "Europe/Paris", "--all", "--json", stdin=rows).splitlines()
    moments = [datetime.fromisoformat(json.loads(line)["time"]) for line in shown]
    assert [(moment - moments[0]).seconds // 60 for moment in moments] == list(range(0, 160, 20))


@pytest.mark.parametrize("column", ["station", "city"])
@pytest.mark.parametrize("names", [("north", "south"), (11, 12)])
@pytest.mark.parametrize("by_time", [True, False])
def test_a_long_table_has_a_stream_for_each_station(pulsemem, write, memory, column, names, by_time):
    rows = [(at(minute), name, minute % 5 + 100.5 * place) for place, name in enumerate(names) for minute in range(80)]
    write("a.csv", table(f"time,{column},value", sorted(rows) if by_time else rows))
    assert (pulsemem("watch", "a.csv"), pulsemem("watch", "a.csv")) == ("", "")
    assert held(memory) == {f"/{name}": (80, ["value"]) for name in names}
    assert pulsemem("forget", "a.csv") == "Forgot 2 streams.\n"


def test_stations_can_be_named_by_two_columns_and_come_from_a_pipe(pulsemem, memory):
    rows = [(at(minute), host, kind, 1.5) for minute in range(3) for host in "ab" for kind in ("cpu", "disk")]
    pulsemem("watch", "--stream", "s", stdin=table("time,host,kind,value", rows))
    assert held(memory) == {f"s/{host}/{kind}": (3, ["value"]) for host in "ab" for kind in ("cpu", "disk")}


def test_a_text_channel_is_no_station_unless_it_is_named(pulsemem, write, memory):
    write("a.csv", table("time,door,heat", [(at(minute), "AB"[minute % 2], 20.5) for minute in range(20)]))
    pulsemem("watch", "a.csv", "--stream", "one")
    pulsemem("watch", "a.csv", "--stream", "two", "--by", "door")
    assert held(memory) == {"one": (20, ["door", "heat"]), "two/A": (10, ["heat"]), "two/B": (10, ["heat"])}


def test_the_threshold_is_set_before_the_rows_are_judged(pulsemem, memory):
    rows = table("level", [[minute % 7] for minute in range(200)] + [[30]])
    assert "ALARM" in pulsemem("watch", "--stream", "a", stdin=rows)
    assert pulsemem("watch", "--stream", "b", "--threshold", 0.99, stdin=rows) == ""
    assert "threshold" in pulsemem.error("watch", "--stream", "c", "--threshold", 2, stdin=rows)
    assert [each.settings.threshold for each in memory.streams().items] == [0.5, 0.99]


def test_a_pipe_goes_on_past_bad_readings(pulsemem, memory):
    pulsemem("watch", stdin=levels(range(3)))
    rows = [(at(3), 1.5), (at(4), "ERR"), ("soon", 2.5), (at(5), 1, 2), (at(6), 3.5)]
    result = pulsemem.run("watch", stdin=table("time,level", rows))
    assert (result.status, all(f"line {line}" in result.err for line in (3, 4, 5))) == (0, True), result.err
    assert [seen.values["level"] for seen in memory.history("default").items[3:]] == [1.5, None, 3.5]


def test_a_stray_quote_spoils_only_its_own_line_of_a_pipe(pulsemem, memory):
    rows = [(at(minute), '"4' if minute in (5, 150, 160) else minute % 7 + 0.5) for minute in range(200)]
    said = pulsemem.run("watch", stdin=table("time,level", rows)).err
    assert (held(memory), all(f"line {line}:" in said for line in (7, 152, 162))) == (
        {"default": (197, ["level"])},
        True,
    )


def test_a_newest_first_pipe_is_reported_in_a_few_lines(pulsemem):
    said = pulsemem.run("watch", stdin=levels(range(299, -1, -1))).err
    assert (said.count("is late"), "299 late rows" in said, "newest first" in said) == (1, True, True)


class LineByLine(io.BytesIO):
    def read1(self, size=-1):
        return self.readline()


def test_rows_that_arrive_one_by_one_all_go_to_their_stations(pulsemem, memory, monkeypatch):
    monkeypatch.setattr(conftest, "io", SimpleNamespace(BytesIO=LineByLine, TextIOWrapper=io.TextIOWrapper))
    rows = [(at(minute), where, 1.5) for minute in range(6) for where in ("north", "south")]
    pulsemem("watch", "--stream", "s", stdin=table("time,where,value", rows[1:-1]))
    pulsemem("watch", "--stream", "s", stdin=table("time,where,value", rows[-1:]))
    pulsemem("watch", "--stream", "t", stdin=table("time,door,value", rows[:1]))
    assert held(memory) == {"s/north": (5, ["value"]), "s/south": (6, ["value"]), "t": (1, ["door", "value"])}


def test_a_pipe_that_falls_silent_raises_the_alarm(pulsemem):
    command = [*PULSEMEM, "watch", *pulsemem.options, "--json", "--silence", "0.2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print("level\n1", file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["reason"] == "SILENCE"
    assert process.returncode == 0
