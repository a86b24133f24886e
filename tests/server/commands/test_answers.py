"""`ask`, `recall`, `classify` and `watch`, and what every command has in common."""

import csv
import io
import json
import os
import shlex
import subprocess
import sys

import click

from pulsemem.server.cli import app

from ...examples import MONKEY
from ...test_docs import ROOT, blocks
from ..conftest import PULSEMEM
from .conftest import sqlite_only

FRUIT = "fruit,grams,shop\n" + "".join(f"apple,{140 + n},007\ncherry,{5 + n},123\n" for n in range(12))
PUMP = "time,level\n" + "".join(f"2026-03-01 {n // 60:02}:{n % 60:02},{n % 5}\n" for n in range(600))


def test_ask_and_recall_answer_and_say_why(pulsemem, memory):
    memory.store_sentences(MONKEY)
    shown = pulsemem("ask", "Where", "does", "it", "sit?", "--limit", 1).splitlines()
    assert (shown[0].startswith("1. It likes to sit"), "sit" in shown[1], "Confidence" in shown[-1]) == (True,) * 3
    best = pulsemem.json("ask", "Where does it sit?")["matches"][0]
    assert abs(sum(part["charge"] for part in best["because"]) - best["score"]) < 1e-6
    assert pulsemem("ask", "quokka") == "No sentence answers that. Unknown words: quokka.\n"
    assert pulsemem("recall", "It likes to sit") == memory.recall("It likes to sit").text + "\n"
    assert pulsemem.json("recall", "I have", "--network", "WORDS")["words"] == ["i", "have", "a", "monkey"]


@sqlite_only
def test_ask_takes_questions_from_a_file(pulsemem, memory, tmp_path):
    memory.store_sentences(MONKEY)
    questions = ["Where does it sit?", "quokka"] * 14
    (file := tmp_path / "questions.txt").write_text("\n\n".join(questions))
    alone = {question: f"? {question}\n{pulsemem('ask', question)}" for question in questions[:2]}
    assert pulsemem("ask", "--questions", file) == "".join(map(alone.get, questions))
    lines = list(map(json.loads, pulsemem("ask", "--questions", file, "--json").splitlines()))
    assert (len(lines), lines[0]) == (28, {"question": questions[0], **pulsemem.json("ask", questions[0])})


@sqlite_only
def test_a_file_of_questions_takes_the_encoding_that_its_refusal_names(pulsemem, memory, tmp_path):
    memory.store_sentence("Anna lives in Köln.")
    (file := tmp_path / "questions.txt").write_text("Who lives in Köln?", "windows-1252")
    assert "--encoding windows-1252" in pulsemem.error("ask", "--questions", file)
    assert pulsemem("ask", "--questions", file, "--encoding", "windows-1252").startswith(
        "? Who lives in Köln?\n1. Anna"
    )


@sqlite_only
def test_ask_shows_a_chain_a_replaced_fact_and_that_it_does_not_know(pulsemem, memory):
    memory.store_sentences(["My doctor is Dr Lee.", "My doctor is now Dr Novak.", "Dr Novak works in Moseley."])
    assert "through Dr Novak: My doctor is now Dr Novak." in pulsemem("ask", "Where does my doctor work?")
    assert "replaced by: My doctor is now Dr Novak." in pulsemem("ask", "Who is my doctor?")
    assert "[replaced] My doctor is Dr Lee.\n" in pulsemem("ask", "Who is my doctor?", "--context")
    assert pulsemem("ask", "Who is Anna's doctor?").startswith("The memory does not know.")


@sqlite_only
def test_stored_text_cannot_steer_a_terminal(pulsemem, memory):
    nasty = "\x1b]0;title\x07\x9b2J\r\u202e"
    memory.store_sentence(f"Bees {nasty} hum", source=nasty, speaker=nasty)
    for command in (["ask", "bees"], ["ask", "bees", "--passage"], ["ask", "bees", "--json"], ["memories"]):
        assert pulsemem(*command).replace("\n", "").isprintable()
    assert pulsemem.json("ask", "bees")["matches"][0]["sentence"]["source"] == nasty


def test_classify_reads_a_file_as_the_memory_spells_it(pulsemem, write):
    pulsemem("learn", write("fruit.csv", FRUIT))
    result = pulsemem.run(
        "classify", write("new.csv", "Fruit;Grams;Shop\n;9,5;123\nCherry;7;123\n"), "--attribute", "FRUIT"
    )
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert [(row["grams"], row["fruit_predicted"]) for row in rows] == [("9,5", "cherry"), ("7", "cherry")]
    assert (rows[0]["most_like"].startswith("fruit=cherry"), "1 of the 1 rows" in result.err) == (True, True)
    (judged,) = pulsemem.json("classify", "-", "--format", "jsonl", "--attribute", "fruit", stdin='{"grams": 150}')
    assert (judged["predictions"][0]["value"], judged["evidence"][0]["record"]["values"]["shop"]) == ("apple", "007")
    assert "'colour' is none of 'fruit'" in pulsemem.error("classify", "new.csv", "--attribute", "colour")
    assert "none of the memory's other" in pulsemem.error("classify", "-", "--attribute", "fruit", stdin="a,b\n1,2\n")


@sqlite_only
def test_written_csv_holds_no_formula(pulsemem, memory):
    memory.store_records([{"=note": "\t@SUM(A1)\x1b", "size": -1}, {"=note": "=1+1", "size": -50}])
    out = pulsemem("classify", "-", "--attribute", "=note", stdin="size,x\n-1,+cmd\n-50,-cmd\n")
    _, first, second = rows = list(csv.reader(io.StringIO(out)))
    assert (first[:3], second[:3]) == (["-1", "'+cmd", "'@SUM(A1)\\x1b"], ["-50", "'-cmd", "'=1+1"])
    assert [cell for row in rows for cell in row if cell.startswith(("=", "+", "@", "\t"))] == []


def test_watching_a_file_again_goes_on_where_it_was(pulsemem, write, memory):
    pulsemem("watch", write("pump.csv", PUMP))
    assert pulsemem("watch", "pump.csv", "--all") == ""
    alarm = pulsemem("watch", write("pump.csv", PUMP + "".join(f"2026-03-01 10:0{n},{90 - 7 * n}\n" for n in range(9))))
    assert ("2026-03-01T10:0" in alarm, "ALARM  level=" in alarm) == (True, True)
    assert [(stream.steps, stream.channels) for stream in memory.streams().items] == [(609, ["level"])]
    assert "no longer begins with the 609 rows" in pulsemem.error("watch", write("pump.csv", PUMP))
    assert pulsemem("forget", "pump.csv") == "Forgot 1 stream.\n"


@sqlite_only
def test_a_half_written_line_waits_for_its_end_or_for_the_file_to_settle(pulsemem, write, memory):
    assert "Line 1 may be half written" in pulsemem.error("watch", write("tank.jsonl", '{"level": 1'))
    assert "Line 2 may be half written" in pulsemem.error("watch", write("tank.csv", "level\n1"))
    assert "Line 3 may be half written" in pulsemem.run("watch", write("tank.csv", "level\n10\n2")).err
    pulsemem("watch", write("tank.csv", "level\n10\n25\n30"))
    assert memory.streams().items[0].steps == 2
    os.utime("tank.csv", (0, 0))
    pulsemem("watch", "tank.csv")
    assert [step.values["level"] for step in memory.history(memory.streams().items[0].name).items] == [10, 25, 30]
    assert "half written" not in pulsemem.run("watch", write("old.csv", "level\r10\r20\r")).err


@sqlite_only
def test_watch_takes_times_and_labels_out_of_the_channels(pulsemem, write):
    write("walk.csv", "Date;Time;pace;doing\n;;-;\n31.01.2026;09:30;1,5;walk\n")
    step = pulsemem.json("watch", "walk.csv", "--all", "--label", "doing", "--timezone", "Europe/Paris")
    assert (step["time"], step["values"]) == ("2026-01-31T09:30:00+01:00", {"pace": 1.5})
    for time in ("soon", "46095.375"):
        refusal = pulsemem.error("watch", write("bad.csv", f"time,a\n{time},1\n"))
        assert f"line 2: '{time}' in column 'time'" in refusal


def test_a_pipe_is_judged_row_by_row_beside_a_running_server(pulsemem, serve, write):
    server = serve()
    command = [*PULSEMEM, "watch", *pulsemem.options, "--all", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for step, lines in enumerate(["level\n1", "2"]):
            print(lines, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["values"] == {"level": step + 1}
    assert process.returncode == 0
    assert server('query($m: String!) { stream(memory: $m, name: "default") { steps } }') == {"steps": 2}
    pulsemem("learn", write("notes.txt", "I keep bees."))
    assert server('query($m: String!) { recall(memory: $m, cue: "I keep") { text } }') == {"text": "i keep bees"}


@sqlite_only
def test_an_error_is_one_line(pulsemem):
    assert "no memory called" in pulsemem.error("ask", "Who?")
    assert "a QUESTION or --questions" in pulsemem.error("ask")
    assert "Did you mean 'learn'? See --help." in pulsemem.error("lern")
    assert "No such option" in pulsemem.error("learn", "--typo")
    assert "a\\nb.txt: No such file" in pulsemem.error("learn", "a\nb.txt")


def test_help_loads_no_engine():
    program = "import atexit, sys, pulsemem.server.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    printed = subprocess.check_output([sys.executable, "-c", program, "learn", "--help"], text=True).split()
    assert ("Usage:" in printed, {"numpy", "strawberry", "clevercsv", "mcp"} & {*printed}) == (True, set())


def test_every_command_is_documented_and_every_option_has_help():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    context = click.Context(app)
    for name in app.list_commands(context):
        command = app.get_command(context, name)
        assert f"`{name}`" in manual or f"pulsemem {name}" in manual
        assert [each.name for each in [command, *command.params] if not each.help] == []


@sqlite_only
def test_the_manuals_commands_run(pulsemem, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = ""
    for line in "".join(blocks(ROOT / "docs" / "cli.md", "sh")).splitlines():
        piped, _, command = line.rpartition(" | ")
        printed += pulsemem(*shlex.split(command)[1:], stdin=piped and shlex.split(piped)[1].replace("\\n", "\n"))
    assert [part for part in ("Forgot password", "9,red,cherry", "step 1") if part not in printed] == []


@sqlite_only
def test_a_match_from_another_memory_names_it(pulsemem, store, memory):
    own = memory.store_sentence("My office is small.")
    shared = store.memory("company").store_sentence("The office opens at nine.")
    shown = pulsemem("ask", "office", "--also", "company")
    assert (f"id {own.id}\n" in shown, f"id {shared.id} in the memory 'company'\n" in shown) == (True, True)


@sqlite_only
def test_a_placeholder_is_not_compared_with_its_prediction(pulsemem, write):
    pulsemem("learn", write("fruit.csv", FRUIT))
    result = pulsemem.run("classify", "-", "--attribute", "fruit", stdin="grams,fruit\n9,?\n150,apple\n")
    assert "1 of the 1 rows" in result.err


@sqlite_only
def test_an_empty_stream_name_does_not_stand_for_the_default(pulsemem, memory):
    assert "empty" in pulsemem.error("watch", "--stream", "", stdin="level\n1\n")
    assert memory.info() is None
