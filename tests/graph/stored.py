"""Looking at what a store holds, beneath the API."""

from pulsemem.graph.engine.checking import every
from pulsemem.graph.kinds.sentences.tables import EPISODE, HOLDS, NEXT, WORD
from pulsemem.graph.kinds.sentences.weaving.axons import WORD_AXONS
from pulsemem.graph.stores.backend import Mode
from pulsemem.graph.stores.tables import Label


def key_of(store, name):
    return store.engine.loader.head(name).key


def rows(store, name, table):
    key = key_of(store, name)
    with store.engine.backend.transaction(Mode.READ) as tx:
        if isinstance(table, Label):
            return every(tx, table, key)
        return sorted(tx.find(table, key, "source", [row[0] for row in every(tx, table.source, key)]))


def counts(store, key):
    """How many nodes or links of each sort are stored under a memory's key."""
    with store.engine.backend.transaction(Mode.READ) as tx:
        return {table.name: count for table in store.engine.backend.tables if (count := tx.count(table, key))}


def synapses(store, name, axons):
    """The source, target and gap counts of every synapse between words, or between cells."""
    numbers = [row.number for row in rows(store, name, axons.neurons)]
    with store.engine.backend.transaction(Mode.READ) as tx:
        found = axons.read(tx, key_of(store, name), numbers).synapses()
    return list(zip(*(column.tolist() for column in found), strict=True))


def word_graph(store, name):
    """Each word's activations, starts and ends, and each synapse's gap counts, by name."""
    words = {row.number: row for row in rows(store, name, WORD)}
    named = {(words[a].name, words[b].name): gaps for a, b, gaps in synapses(store, name, WORD_AXONS)}
    return {row.name: (row.activations, row.starts, row.ends) for row in words.values()}, named


def placement(store, name):
    """Each episode's cells, by their index within the column."""
    holds = sorted(rows(store, name, HOLDS), key=lambda row: (row.source, row.position))
    return [(row.source, row.target & 0xFFFF) for row in holds]


def next_links(store, name):
    texts = {row.serial: row.name for row in rows(store, name, EPISODE)}
    return sorted((texts[source], texts[target]) for source, target in rows(store, name, NEXT))
