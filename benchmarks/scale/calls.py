"""The calls that `operations` times: the schema's everyday root fields, and the commands."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from graphql import GraphQLSchema, build_schema

from pulsemem.graph import Memory, PainReport, RecordInput, ResourceReport, SentenceInput, StepInput, Store

SOURCE = "benchmark"
"""What the calls store goes into this source, so that it can be forgotten again."""

STREAM, CHANNEL, BATCH = "plant", "c0", 100
_ANSWER = "{ confidence matches { score sentence { id text } } }"
_WORDS, _GOAL = "{ word weight }", "{ action concept weight }"
_SENTENCES, _RECORDS = "{ items { id text } }", "{ items { id values } }"

Variables = dict[str, Any]


class Call(NamedTuple):
    """One operation, through GraphQL and through Python."""

    field: str
    selection: str
    variables: Callable[[int], Variables] = lambda _: {}
    """Given a number that no earlier call had. `memory` is added."""
    python: Callable[..., object] | None = None
    """Takes the memory, and the variables in snake case. By default it is the method that is named like the field."""
    before: Callable[[Memory, int], object] | None = None
    """Untimed: makes what the call will change or remove."""
    remark: str = ""


class Command(NamedTuple):
    """One run of `pulsemem`, in a folder that holds its input files."""

    line: str
    """`{store}` and `{memory}` are filled in, and `{place}` stands for the two with their options."""
    remark: str = ""
    whole: bool = False
    """Whether it goes through all of the stored nodes, and so is left out at the largest sizes."""


@cache
def schema() -> GraphQLSchema:
    return build_schema((files("pulsemem.schema") / "schema.graphql").read_text())


def sentence_calls(store: Store, name: str, questions: Sequence[str], texts: Sequence[SentenceInput]) -> list[Call]:
    """The reads come first, since the writes make the memory larger."""
    labelled, batch = [sentence for sentence in texts if sentence.id], [each.text for each in texts[-BATCH:]]
    names = [each.name for each in store.memory(name).names(limit=100)]

    def named(n: int) -> str:
        return names[n % len(names)]

    def keep(memory: Memory, n: int) -> None:
        memory.store_sentence(batch[n % BATCH], id=f"{SOURCE}-{n}", source=SOURCE)

    return [
        Call("askQuestion", _ANSWER, lambda n: {"question": questions[n % len(questions)]}, Memory.ask),
        Call(
            "askQuestions",
            _ANSWER,
            lambda n: {"questions": [questions[(n * BATCH + at) % len(questions)] for at in range(BATCH)]},
            remark=f"{BATCH}",
        ),
        Call("names", "{ name sentenceCount }", lambda n: {"prefix": named(n)[:1]}, remark="by a first letter"),
        Call(
            "name",
            "{ facts { sentence { text } } }",
            lambda n: {"name": named(n)},
            Memory.name_info,
            remark="a common one",
        ),
        Call(
            "connection",
            "{ names sentences { text } }",
            lambda n: {"from": named(n), "to": named(n + 50)},
            lambda memory, **ends: memory.connection(ends["from"], ends["to"]),
        ),
        Call("sentence", "{ text }", lambda n: {"id": labelled[n % len(labelled)].id}),
        Call("sentences", _SENTENCES, remark="a page of 50"),
        Call("sources", "{ items { name sentenceCount } }"),
        Call("memory", "{ sentenceCount }", lambda _: {"name": name}, lambda memory, name: memory.info()),
        Call("memories", "{ items { name } }", python=lambda _: store.memories()),
        Call("storeSentence", "{ id }", lambda n: {"text": batch[n % BATCH], "source": SOURCE}),
        Call("updateSentence", "{ id }", lambda n: {"id": f"{SOURCE}-{n}", "text": "It has changed."}, before=keep),
        Call("forgetSentences", "", lambda n: {"ids": [f"{SOURCE}-{n}"]}, before=keep, remark="one id"),
        Call(
            "storeSentences",
            "{ id }",
            lambda _: {"sentences": [{"text": text, "source": SOURCE} for text in batch]},
            lambda memory, sentences: memory.store_sentences([SentenceInput(**each) for each in sentences]),
            remark=f"{BATCH}",
        ),
        Call("storeText", "{ id }", lambda _: {"text": "\n\n".join(batch), "source": SOURCE}, remark="the same"),
        Call(
            "configureMemory",
            "{ name }",
            lambda n: {"name": name, "settings": {"fatigue": bool(n % 2)}},
            lambda memory, name, settings: memory.configure(**settings),
        ),
        Call(
            "deleteMemory",
            "",
            lambda _: {"name": f"{name}-brief"},
            lambda _, name: store.memory(name).delete(),
            before=lambda _, n: store.memory(f"{name}-brief").configure(weave=False),
            remark="a new one",
        ),
    ]


SENTENCE_COMMANDS = [
    Command("ask Who was the king {place}"),
    Command("ask --questions questions.txt {place}", f"{BATCH} from a file"),
    Command("names {place}"),
    Command("memories --store {store}"),
    Command(f"learn page.txt --source {SOURCE} {{place}}", f"{BATCH} sentences"),
    Command(f"forget --source {SOURCE} {{place}}", "those"),
    Command("export export.jsonl {place}", whole=True),
    Command("import export.jsonl --as {memory}-copy {place}", whole=True),
    Command("forget --all --yes --store {store} --memory {memory}-copy", "all of that copy", whole=True),
]


def graph_calls(cues: Sequence[str]) -> list[Call]:
    """Each call has a new cue, and so reads some synapses from the store."""

    def cue(n: int) -> str:
        return cues[n % len(cues)]

    return [
        Call("recall", "{ text }", lambda n: {"cue": cue(n)}),
        Call("predictNext", _WORDS, lambda n: {"context": cue(n)}),
        Call("associations", _WORDS, lambda n: {"word": cue(n).split()[-1]}),
        Call("novelty", "{ score }", lambda n: {"text": cue(n)}),
        Call("subgraph", "{ nodes { name } edges { weight } }", lambda n: {"around": cue(n).split()[-1:]}),
        Call(
            "consolidate",
            "{ pending }",
            before=lambda memory, n: memory.store_sentence(cue(n), source=SOURCE),
            remark="one sentence",
        ),
    ]


GRAPH_COMMANDS = [
    Command("recall There was once a {place}"),
    Command("consolidate {place}", "nothing pending"),
    Command("check {place}", whole=True),
    Command("graph words.gexf {place}", whole=True),
]


def record_calls(unseen: Sequence[Variables]) -> list[Call]:
    def record(n: int) -> Variables:
        return unseen[n % len(unseen)]

    def keep(memory: Memory, n: int) -> None:
        memory.store_records([RecordInput(record(n), f"{SOURCE}-{n}")], SOURCE)

    def storing(count: int) -> Call:
        return Call(
            "storeRecords",
            "{ id }",
            lambda n: {"records": [{"values": record(n + at)} for at in range(count)], "source": SOURCE},
            lambda memory, records, source: memory.store_records([RecordInput(**each) for each in records], source),
            remark=f"{count}",
        )

    return [
        Call("classify", "{ predictions { value } }", lambda n: {"records": [record(n)], "attributes": ["label"]}),
        Call("similarRecords", "{ similarity record { id } }", lambda n: {"record": record(n)}),
        Call("records", _RECORDS, lambda _: {"where": {"label": 1}}, remark="a page of 50 with one label"),
        Call("attributeValues", "{ value count }", lambda n: {"attribute": f"x{n % 30}"}),
        Call("evaluate", "{ accuracy }", lambda n: {"attribute": "label", "without": [f"x{n % 30}"]}),
        storing(1),
        Call("updateRecord", "{ id }", lambda n: {"id": f"{SOURCE}-{n}", "values": {"x0": 0.5}}, before=keep),
        Call("forgetRecords", "", lambda n: {"ids": [f"{SOURCE}-{n}"]}, before=keep, remark="one id"),
        storing(BATCH),
    ]


RECORD_COMMANDS = [
    Command("classify records.csv --attribute label {place}", f"{BATCH} rows, with calibration"),
    Command("evaluate --attribute label {place}"),
    Command(f"learn records.csv --source {SOURCE} {{place}}", f"{BATCH} rows"),
]


def stream_calls(unseen: Sequence[Variables]) -> list[Call]:
    def observing(count: int) -> Call:
        return Call(
            "observe",
            "{ anomaly alarm }",
            lambda n: {"stream": STREAM, "steps": [{"values": unseen[(n + at) % len(unseen)]} for at in range(count)]},
            lambda memory, stream, steps: memory.observe(stream, [StepInput(**step) for step in steps]),
            remark=f"{count}",
        )

    def marking(n: int) -> Variables:
        return {
            "stream": STREAM,
            "label": f"fault {n % 3}",
            "firstStep": 20 * (n % 40) + 1,
            "lastStep": 20 * (n % 40) + 20,
        }

    def reading(selection: str, python: Callable[[Memory, str], object], remark: str) -> Call:
        return Call("stream", selection, lambda _: {"name": STREAM}, python, remark=remark)

    return [
        reading("{ history { items { anomaly } } }", lambda memory, name: memory.history(name), "500 of its history"),
        reading("{ nameCells { strength } }", lambda memory, name: memory.name_cells(name), "its name cells"),
        reading(
            f'{{ playback(channel: "{CHANNEL}", cue: [0.5]) }}',
            lambda memory, name: memory.playback(name, CHANNEL, [0.5]),
            "playback",
        ),
        Call("streams", "{ items { name steps } }"),
        Call("alarms", "{ items { stream reason } }"),
        Call("markSteps", "{ label }", marking, remark="20"),
        observing(1),
        observing(BATCH),
        Call(
            "configureStream",
            "{ name }",
            lambda n: {"name": STREAM, "settings": {"keepAlarms": 100_000 + n}},
            lambda memory, name, settings: memory.configure_stream(name, keep_alarms=settings["keepAlarms"]),
        ),
        Call("sleepStream", "{ name }", lambda _: {"name": STREAM}),
        Call(
            "deleteStream",
            "",
            lambda _: {"name": "brief"},
            before=lambda memory, _: memory.observe("brief", unseen[:1]),
            remark="a new one",
        ),
    ]


STREAM_COMMANDS = [Command(f"watch steps.csv --stream {STREAM} {{place}}", f"{BATCH} rows")]


def outcome(n: int) -> Variables:
    return {"pain": f"pain {n % 5}", "action": f"action {n % 7}", "concept": f"concept {n % 11}", "relief": n % 3 / 4}


GOAL_CALLS = [
    Call("suggestGoals", _GOAL, lambda n: {"pain": outcome(n)["pain"]}),
    Call("goal", _GOAL, lambda n: {name: value for name, value in outcome(n).items() if name != "relief"}),
    Call("pains", "{ name level }"),
    Call("saccades", "{ name strength }", lambda n: {"concept": outcome(n)["concept"]}),
    Call("recordOutcome", _GOAL, outcome),
    Call(
        "reportResources",
        "{ name level }",
        lambda n: {"resources": [{"concept": outcome(n)["concept"], "amount": n % 10}]},
        lambda memory, resources: memory.report_resources([ResourceReport(**each) for each in resources]),
    ),
    Call(
        "reportPains",
        "{ name level }",
        lambda n: {"pains": [{"pain": outcome(n)["pain"], "level": n % 10 / 10}]},
        lambda memory, pains: memory.report_pains([PainReport(**each) for each in pains]),
    ),
]

OTHER_COMMANDS = [Command("--help"), Command("schema"), Command("keys list --store {store}")]
