"""The contract that both stores keep."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import apsw
import pytest

from pulsemem.graph import BadInputError, NotFoundError, UnavailableError, connect
from pulsemem.graph.engine.system_tables import FORMAT, FORMAT_VERSION, ROOT, FormatRow
from pulsemem.graph.stores import open_backend
from pulsemem.graph.stores.backend import Expected, Mode
from pulsemem.graph.stores.tables import Label, Link, PairRow


class Thing(NamedTuple):
    number: int
    tag: str | None = None
    weight: float = 0.5
    is_big: bool = False
    parts: list[int] = []  # noqa: RUF012
    data: bytes = b""


class Bond(NamedTuple):
    source: int
    target: int
    counts: list[int]


THING = Label("ContractThing", Thing, indexed=["tag"])
BOND = Link("CONTRACT_BOND", Bond, THING, THING, keyed=True)
TIE = Link("CONTRACT_TIE", PairRow, THING, THING, by_target=True)


@pytest.fixture
def backend(location):
    with closing(open_backend(location)) as opened:
        opened.prepare([THING, BOND, TIE])
        yield opened


@pytest.fixture
def scopes(backend):
    made = [f"contract#{secrets.token_hex(7)}" for _ in range(2)]
    yield made
    for scope in made:
        while backend.run(Mode.WRITE, lambda tx, scope=scope: tx.sweep(scope, 1000)):
            pass


def fill(backend, scope, count=5):
    with backend.transaction(Mode.WRITE) as tx:
        tx.create(THING, scope, [Thing(number, "odd" if number % 2 else None) for number in range(1, count + 1)])
        tx.create(BOND, scope, [Bond(1, number, [number]) for number in range(1, count + 1)])
        tx.create(TIE, scope, [PairRow(2, 1), PairRow(2, 3), PairRow(3, 4)])


def test_every_column_type_round_trips(backend, scopes):
    thing = Thing(2**62, "a`b' \" $x // größe 🐒", 0.1, True, [0, -1, 2**40], b"\x00\xff")
    backend.run(Mode.WRITE, lambda tx: tx.create(THING, scopes[0], [thing, Thing(1)]))
    with backend.transaction(Mode.READ) as tx:
        assert sorted(tx.get(THING, scopes[0], [2**62, 1, 7])) == [Thing(1), thing]
        assert tx.find(THING, scopes[0], "tag", [thing.tag]) == [thing]
        assert tx.get(THING, scopes[0], [2**62])[0].is_big is True


def test_scans_go_in_key_order_within_bounds(backend, scopes):
    fill(backend, scopes[0], 9)
    with backend.transaction(Mode.READ) as tx:
        assert [row.number for row in tx.scan(THING, scopes[0], 2, 3)] == [3, 4, 5]
        assert [[row.number for row in page] for page in tx.pages(THING, scopes[0], 1, 6, size=2)] == [
            [2, 3],
            [4, 5],
            [6],
        ]
        assert len(tx.find(THING, scopes[0], "tag", ["odd"], limit=2)) == 2


def test_links_are_found_updated_and_deleted(backend, scopes):
    scope = scopes[0]
    fill(backend, scope)
    with backend.transaction(Mode.WRITE) as tx:
        tx.update(BOND, scope, [Bond(1, 2, [7, 7])])
        tx.update(THING, scope, [Thing(1, None, 2.0)])
        tx.delete(scope, {BOND: [(1, 3), (1, 5)], TIE: [(2, 3)], THING: [3]})
    with backend.transaction(Mode.READ) as tx:
        assert tx.get(BOND, scope, [(1, 2), (2, 1), (1, 5)]) == [Bond(1, 2, [7, 7])]
        assert sorted(row.target for row in tx.find(BOND, scope, "source", [1])) == [1, 2, 4]
        assert tx.find(TIE, scope, "source", [2, 3]) == [(2, 1)]
        assert tx.find(THING, scope, "tag", ["odd"]) == [Thing(5, "odd")]


def test_a_sweep_empties_one_scope_in_bounded_steps(backend, scopes):
    for scope in scopes:
        fill(backend, scope, 30)
    steps = 0
    while backend.run(Mode.WRITE, lambda tx: tx.sweep(scopes[0], 20)):
        steps += 1
    assert steps >= 3
    with backend.transaction(Mode.READ) as tx:
        assert [[tx.count(table, scope) for table in (THING, BOND, TIE)] for scope in scopes] == [
            [0, 0, 0],
            [30, 30, 3],
        ]


def test_links_are_found_by_their_target(backend, scopes):
    for scope in scopes:
        fill(backend, scope)
    assert sorted(backend.run(Mode.READ, lambda tx: tx.find(TIE, scopes[0], "target", [1, 2, 4]))) == [(2, 1), (3, 4)]


def test_clearing_links_leaves_their_nodes_and_other_scopes(backend, scopes):
    for scope in scopes:
        fill(backend, scope)
    steps = 0
    while backend.run(Mode.WRITE, lambda tx: tx.clear([BOND], scopes[0], 2)):
        steps += 1
    with backend.transaction(Mode.READ) as tx:
        counts = [[tx.count(table, scope) for table in (THING, BOND, TIE)] for scope in scopes]
    assert (steps, counts) == (3, [[5, 0, 3], [5, 5, 3]])


@pytest.mark.parametrize("location", ["neo4j"], indirect=True)
def test_a_users_relationships_move_to_the_latest_node_with_the_same_value(backend, scopes):
    scope = scopes[0]
    fill(backend, scope)
    backend.execute(
        "MATCH (a:ContractThing {memoryKey: $scope, number: 1}), (b:ContractThing {memoryKey: $scope, number: 3}) "
        "CREATE (a)-[:`LIKES IT` {since: 7}]->(o:Onlooker {mark: $scope}), (o)-[:CONTRACT_TIE]->(a), (a)-[:CITES]->(b)",
        scope=scope,
    )
    with backend.transaction(Mode.WRITE) as tx:
        tx.move_foreign_links(THING, scope, [1, 2, 3], "tag")
        tx.delete(scope, {THING: [1, 2, 3]})
    left = "MATCH (a)-[r]->(b) WHERE $scope IN [a.memoryKey, b.memoryKey] RETURN type(r), a.number, b.number, r.since"
    found = sorted(backend.execute(left, scope=scope))
    backend.execute("MATCH (o:Onlooker {mark: $scope}) DETACH DELETE o", scope=scope)
    assert found == [("CITES", 5, 5, None), ("CONTRACT_TIE", None, 5, None), ("LIKES IT", 5, None, 7)]


def test_a_failed_or_abandoned_transaction_leaves_nothing(backend, scopes):
    def fail(tx):
        tx.create(THING, scopes[0], [Thing(1)])
        raise KeyError

    with pytest.raises(KeyError):
        backend.run(Mode.WRITE, fail)
    with backend.transaction(Mode.WRITE) as tx:
        tx.lock(THING, scopes[0], 2, default=Thing(2))
        tx.abandon()
    assert backend.run(Mode.READ, lambda tx: tx.count(THING, scopes[0])) == 0


def test_a_lock_serialises_read_and_write(backend, scopes):
    def increment(tx):
        thing = tx.lock(THING, scopes[0], 1, default=Thing(1, weight=0.0))
        tx.update(THING, scopes[0], [thing._replace(weight=thing.weight + 1)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: backend.run(Mode.WRITE, increment), range(40)))
    assert backend.run(Mode.READ, lambda tx: tx.get(THING, scopes[0], [1]))[0].weight == 40


def test_connections_can_open_a_new_store_at_once(location):
    with ThreadPoolExecutor(3) as pool:
        stores = list(pool.map(connect, [location] * 3))
    for store in stores:
        with store:
            assert store.memory("nobody has this name").info() is None


def test_a_newer_format_is_refused(store, location):
    def set_version(version):
        store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(FORMAT, ROOT, [FormatRow("pulsemem", version)]))

    set_version(FORMAT_VERSION + 1)
    try:
        with pytest.raises(UnavailableError, match="upgrade pulsemem"):
            connect(location)
    finally:
        set_version(FORMAT_VERSION)


def test_other_peoples_nodes_in_neo4j_are_left_alone(neo4j_url):
    with connect(neo4j_url) as store:
        query = store.engine.backend.execute
        mark = secrets.token_hex(8)
        query("CREATE (:Word {name: 'fox', mark: $mark})-[:ASSOCIATES]->(:Word {name: 'fox', mark: $mark})", mark=mark)
        memory = store.memory(mark)
        memory.store_sentence("red fox")
        assert memory.consolidate().word_count == 2
        assert memory.check() == []
        memory.delete()
        store.sweep()
        found = query("MATCH (a:Word {mark: $mark})-->(b) DETACH DELETE a, b RETURN count(*)", mark=mark)
        assert found == [(1,)]


def test_other_tables_in_the_file_are_left_alone(tmp_path):
    with closing(apsw.Connection(str(tmp_path / "app.db"))) as theirs:
        theirs.execute("CREATE TABLE record (name); INSERT INTO record VALUES ('theirs')")
        with connect(tmp_path / "app.db") as store:
            store.memory().store_records([{"a": 1}])
            store.memory().delete()
        assert theirs.execute("SELECT * FROM record").fetchall() == [("theirs",)]


def test_a_wrong_location_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, though long enough to have a header\n" * 5)
    with pytest.raises(UnavailableError, match="not a database"):
        connect(tmp_path / "notes.txt")
    with pytest.raises(NotFoundError, match="does not exist"):
        connect(tmp_path / "no" / "folder.db")
    with pytest.raises(BadInputError, match="postgres://"):
        connect("postgres://localhost/db")
    with pytest.raises(BadInputError, match="NEO4J_PASSWORD") as refusal:
        connect("neo4j://me:secret@localhost")
    assert "secret" not in str(refusal.value)


def test_a_conditional_write_is_whole_or_absent_and_only_one_of_many_wins(backend, scopes):
    ours, theirs = scopes
    backend.run(Mode.WRITE, lambda tx: tx.create(THING, ours, [Thing(1, "old")]))

    def claim(number, *further):
        def write(tx):
            tx.create(THING, theirs, [Thing(number, "$rows")])
            tx.update(THING, ours, [Thing(1, f"won by {number}")])

        return backend.write_if(ours, [Expected(THING, 1, Thing(1, "old")), *further], write)

    assert not claim(1, Expected(THING, 2, Thing(2, "absent")))
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda number: claim(number, Expected(THING, 2, None)), range(1, 17)))
    (winner,) = (number for number, each in enumerate(won, 1) if each)
    with backend.transaction(Mode.READ) as tx:
        assert tx.scan(THING, theirs, 0, 20) == [Thing(winner, "$rows")]
        assert tx.get(THING, ours, [1]) == [Thing(1, f"won by {winner}")]


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_the_version_stands_until_anyone_commits(backend, location, scopes):
    with closing(open_backend(location)) as other:
        for number, (writer, mode) in enumerate([(backend, Mode.WRITE), (other, Mode.WRITE), (backend, Mode.BULK)]):
            before = backend.version()
            assert backend.version() == before
            writer.run(mode, lambda tx, number=number: tx.create(THING, scopes[0], [Thing(number)]))
            assert backend.version() != before


@pytest.mark.parametrize("location", ["neo4j"], indirect=True)
def test_a_neo4j_that_is_too_old_is_refused_on_connecting(location, monkeypatch):
    monkeypatch.setattr("pulsemem.graph.stores.neo4j_errors.OLDEST_VERSION", (9999, 1))
    with pytest.raises(UnavailableError, match=r"The server is Neo4j/\d.*upgrade it to 9999\.1 or newer"):
        connect(location)
