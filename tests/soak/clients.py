"""The soak's clients. Each writes through one server, reads through the other, and remembers what it was told."""

import random
import time
from collections import Counter
from itertools import count

import httpx2
import orjson

from pulsemem.graph.kinds.goals.tables import EVENT

from ..graph.stored import rows

MEMORIES = ("ann", "bob")
KEPT_STEPS = 1_000_000
_TIMEOUT_SECONDS = 150


class UnansweredError(Exception):
    """The request failed in a way that a fault excuses. If it was a write, it may or may not have been stored."""


class Clients:
    """No write carries an id, so one that is stored twice shows as two."""

    def __init__(self, urls):
        self._urls = urls
        self._http = httpx2.Client(timeout=_TIMEOUT_SECONDS, trust_env=False)
        self._numbers = count(1)
        self.possible = {}
        """For each kind, memory and number: the versions that may be stored now. None stands for absent."""
        self.acknowledged, self.refusals, self.wrong = [], [], []

    def call(self, server, field, memory, writing=False):
        began = time.monotonic()
        query = f"{'mutation' if writing else 'query'}($m: String!) {{ {field} }}"
        try:
            reply = self._http.post(f"{self._urls[server]}/graphql", json={"query": query, "variables": {"m": memory}})
        except httpx2.TimeoutException:
            raise AssertionError(f"No answer in {_TIMEOUT_SECONDS} s to {field}") from None
        except httpx2.TransportError:
            raise UnansweredError from None
        if errors := reply.json().get("errors"):
            assert errors[0]["extensions"]["code"] == "UNAVAILABLE", f"{errors[0]} for {field}"
            self.refusals.append((began, time.monotonic()))
            raise UnansweredError
        if writing:
            self.acknowledged.append(server)
        return next(iter(reply.json()["data"].values()))

    def run(self, job, seed, stopping):
        """Do a job over and over, a few times a second."""
        chance = random.Random(seed)
        while not stopping.wait(chance.uniform(0, 0.1)):
            try:
                job(chance.randrange(2), chance.choice(MEMORIES), next(self._numbers), chance)
            except UnansweredError:
                pass
            except Exception as error:
                self.wrong.append(repr(error))

    def jobs(self):
        return [self.sentence, self.sentence, self.record, self.step, self.outcome, self.remake, self.read]

    def _write(self, server, field, item, version):
        self.possible.setdefault(item, {None}).add(version)
        data = self.call(server, field, item[1], writing=True)
        self.possible[item] = {version}
        return data

    def sentence(self, server, memory, number, chance):
        item, text = ("sentence", memory, number), f"{number} 1 red fox {chance.choice(['runs', 'sleeps', 'hides'])}"
        stored = self._write(server, f'storeSentence(memory: $m, text: "{text}", source: "log") {{ id }}', item, 1)
        one = f'memory: $m, id: "{stored["id"]}"'
        assert self.call(1 - server, f"sentence({one}) {{ text }}", memory) == {"text": text}
        if chance.random() < 0.4:
            self._write(1 - server, f'updateSentence({one}, text: "{number} 2 grey fox") {{ id }}', item, 2)
            assert self.call(server, f"sentence({one}) {{ text }}", memory) == {"text": f"{number} 2 grey fox"}
        if chance.random() < 0.3:
            assert self._write(server, f'forgetSentences(memory: $m, ids: ["{stored["id"]}"])', item, None) == 1
            assert self.call(1 - server, f"sentence({one}) {{ text }}", memory) is None

    def record(self, server, memory, number, chance):
        item, values = ("record", memory, number), f'{{n: {number}, colour: "{chance.choice(["red", "blue"])}"}}'
        self._write(server, f"storeRecords(memory: $m, records: [{{values: {values}}}]) {{ id }}", item, 1)
        listed = f"records(memory: $m, where: {{n: {number}}}) {{ total }}"
        assert self.call(1 - server, listed, memory) == {"total": 1}
        if chance.random() < 0.3:
            assert self._write(1 - server, f"forgetRecords(memory: $m, where: {{n: {number}}})", item, None) == 1
            assert self.call(server, listed, memory) == {"total": 0}

    def step(self, server, memory, number, _):
        field = f'observe(memory: $m, stream: "pump", steps: [{{values: {{n: {number}}}}}]) {{ step }}'
        (seen,) = self._write(server, field, ("step", memory, number), 1)
        last = 'stream(memory: $m, name: "pump") { history(newestFirst: true, first: 50) { items { step values } } }'
        assert seen | {"values": {"n": number}} in self.call(1 - server, last, memory)["history"]["items"]

    def outcome(self, server, memory, number, _):
        goal = f'memory: $m, pain: "hunger", action: "eat", concept: "{number}"'
        learned = self._write(server, f"recordOutcome({goal}, relief: 1) {{ weight }}", ("outcome", memory, number), 1)
        assert self.call(1 - server, f"goal({goal}) {{ weight }}", memory) == learned

    def remake(self, server, _, number, __):
        """Delete a memory through one server and make it again through the other."""
        self.call(server, "deleteMemory(name: $m)", "brief", writing=True)
        self.call(1 - server, f'storeSentence(memory: $m, text: "life {number}") {{ id }}', "brief", writing=True)
        listed = self.call(server, "sentences(memory: $m) { items { text } }", "brief")
        assert listed == {"items": [{"text": f"life {number}"}]}
        time.sleep(0.5)

    def read(self, server, memory, _, chance):
        fields = (
            'askQuestion(memory: $m, question: "Where does the fox sleep?") { confidence }',
            'recall(memory: $m, cue: "red fox") { text }',
            'classify(memory: $m, records: [{n: 5}], attributes: ["colour"]) { predictions { value } }',
            'suggestGoals(memory: $m, pain: "hunger") { weight }',
        )
        self.call(server, chance.choice(fields), memory)

    def audit(self, store):
        """Return how many items are not as acknowledged, and how many are stored twice."""
        found, times = {}, Counter()
        for name in MEMORIES:
            memory = store.memory(name)
            stored = [
                *(("sentence", *map(int, each.text.split()[:2])) for each in _all(memory.sentences)),
                *(("record", each.values["n"], 1) for each in _all(memory.records)),
                *(("step", each.values["n"], 1) for each in _all(memory.history, "pump")),
                *(("outcome", int(orjson.loads(row.content)["concept"]), 1) for row in rows(store, name, EVENT)),
            ]
            for kind, number, version in stored:
                found[kind, name, number] = version
                times[kind, name, number] += 1
        lost = sum(found.get(item) not in self.possible.get(item, ()) for item in self.possible.keys() | found.keys())
        return lost, sum(each > 1 for each in times.values())


def _all(listing, *arguments):
    page = listing(*arguments, first=10_000)
    yield from page.items
    while page.next:
        page = listing(*arguments, first=10_000, after=page.next)
        yield from page.items
