"""The Cypher for each label and link, in the subset that Cypher 5 and 25 share. Users' text is only ever a parameter.

Every node of ours has a `memoryKey` and every match names it, so other people's nodes are never touched.
Each match also forces a seek in its index: on a young database the planner would otherwise scan it for every row.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from .tables import Label, Link, Table, property_name

_LOCK = "SET n._lock = true REMOVE n._lock"

OUR_INDEXES = "SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'pulsemem_'"
OTHER_CONSTRAINTS = (
    "SHOW CONSTRAINTS YIELD name, labelsOrTypes, properties "
    "WHERE labelsOrTypes[0] IN $labels AND NOT name STARTS WITH 'pulsemem_' RETURN name, labelsOrTypes[0], properties"
)
DELETE_LINKS = "UNWIND $rows AS id MATCH ()-[n]->() WHERE elementId(n) = id DELETE n"
DELETE_NODES = "UNWIND $rows AS id MATCH (n) WHERE elementId(n) = id DETACH DELETE n"


def definitions(table: Table[Any]) -> Iterator[tuple[str, str]]:
    """Yield the name and the statement of each constraint and index that a table needs."""
    name = f"pulsemem_{table.name.lower()}"
    if isinstance(table, Label):
        unique = f"(n.memoryKey, n.{_property(table.key)}) IS UNIQUE"
        yield name, f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{table.name}) REQUIRE {unique}"
        for column in table.indexed:
            index, properties = f"{name}_{column}", f"(n.memoryKey, n.{_property(column)})"
            yield index, f"CREATE INDEX {index} IF NOT EXISTS FOR (n:{table.name}) ON {properties}"
    elif isinstance(table, Link) and table.keyed:
        yield name, f"CREATE INDEX {name} IF NOT EXISTS FOR ()-[n:{table.name}]-() ON (n.scope, n.source, n.target)"


@cache
def get(table: Table[Any]) -> str:
    if isinstance(table, Label):
        return f"RETURN {_collected(table)}"
    return f"UNWIND $rows AS row {_keyed(table)} RETURN collect({_values(table, 'row[0]', 'row[1]')})"


@cache
def gather(*labels: Label[Any]) -> str:
    return f"RETURN [{', '.join(map(_collected, labels))}]"


@cache
def find(table: Table[Any], column: str) -> str:
    if isinstance(table, Link) and column == "target":
        match = f"{_node('b', table.target, 'key')} MATCH (a:{table.source.name})-[n:{table.name}]->(b)"
        match += " WHERE a.memoryKey = $scope"
        values = _values(table, f"a.{_property(table.source.key)}", "key")
    elif isinstance(table, Link):
        match = f"{_node('a', table.source, 'key')} MATCH (a)-[n:{table.name}]->(b:{table.target.name})"
        match += " WHERE b.memoryKey = $scope"
        values = _values(table, "key", f"b.{_property(table.target.key)}")
    else:
        match, values = _node("n", table, "key", column), _values(table)
    return f"UNWIND $rows AS key {match} WITH {values} AS row LIMIT $limit RETURN collect(row)"


@cache
def scan(label: Label[Any]) -> str:
    key = f"n.{_property(label.key)}"
    first = f"{_seek('n', label, '> $after')} WITH n ORDER BY n.memoryKey, {key} LIMIT $limit"
    return f"{first} RETURN collect({_values(label)})"


@cache
def count(table: Table[Any]) -> str:
    if isinstance(table, Link):
        return f"{_all_links(table)} RETURN count(n)"
    return f"{_all('n', table)} RETURN count(n)"


@cache
def lock(label: Label[Any], creating: bool) -> str:
    if creating:
        node = f"(n:{label.name} {{memoryKey: $scope, {_property(label.key)}: $key}})"
        match = f"WITH $default AS row MERGE {node} ON CREATE SET n += {_map(label, 1)}"
    else:
        match = _node("n", label, "$key")
    return f"{match} {_LOCK} RETURN collect({_values(label)})"


@cache
def write_if(labels: tuple[Label[Any], ...], writes: tuple[str, ...]) -> str:
    """Join statements that write behind a lock and a comparison. Each one's parameters end in its position."""
    found = (
        f"COLLECT {{ {_node('m', label, f'$keys[{at}]')} RETURN {_values(label, of='m')} }}"
        for at, label in enumerate(labels)
    )
    check = f"{_node('n', labels[0], '$keys[0]')} {_LOCK} WITH [{', '.join(found)}] AS found WHERE found = $expected"
    calls = ("CALL () { " + re.sub(r"\$\w+", rf"\g<0>{at}", write) + " }" for at, write in enumerate(writes))
    return f"{check} {' '.join(calls)} RETURN true"


@cache
def create(table: Table[Any]) -> str:
    if isinstance(table, Link):
        key = "scope: $number, source: $sources[row[0]], target: $targets[row[1]]" if table.keyed else ""
        return f"{_ends(table)} CREATE (a)-[:{table.name} {_map(table, 2, key)}]->(b)"
    return f"UNWIND $rows AS row CREATE (:{table.name} {_map(table, 0, 'memoryKey: $scope')})"


@cache
def update(table: Table[Any]) -> str:
    if isinstance(table, Link):
        return f"UNWIND $rows AS row {_keyed(table)} {_set(table, 2)}"
    return f"UNWIND $rows AS row {_node('n', table, 'row[0]')} {_set(table, 1)}"


@cache
def locate(table: Table[Any]) -> str:
    """Return the statement that gives element ids, which hold only within the transaction."""
    if not isinstance(table, Link):
        match = f"UNWIND $rows AS key {_node('n', table, 'key')}"
    elif table.keyed:
        match = f"UNWIND $rows AS row {_keyed(table)}"
    else:
        match = f"{_ends(table)} MATCH (a)-[n:{table.name}]->(b)"
    return f"{match} RETURN collect(elementId(n))"


@cache
def occupied(*labels: Label[Any]) -> str:
    """Return the statement that says of each label whether the scope has any such node."""
    tests = (f"EXISTS {{ {_all('n', label)} }}" for label in labels)
    return f"RETURN [{', '.join(tests)}]"


@cache
def sweep(label: Label[Any]) -> tuple[str, str]:
    """Return the statements that delete some links of a label's first nodes, and those nodes."""
    first = f"{_all('n', label)} WITH n LIMIT $nodes"
    return (
        f"{first} MATCH (n)-[r]-() WITH DISTINCT r LIMIT $limit DELETE r RETURN count(*)",
        f"{first} DETACH DELETE n RETURN count(*)",
    )


@cache
def clear(link: Link[Any]) -> str:
    """Return the statement that deletes some links and leaves their nodes."""
    return f"{_all_links(link)} WITH n LIMIT $limit DELETE n RETURN count(*)"


@cache
def move_foreign_links(label: Label[Any], column: str) -> tuple[str, ...]:
    """Return the statements that move users' outgoing and incoming relationships to their nodes' successors."""
    key = _property(label.key)
    foreign = "NOT type(r) IN $types OR coalesce(other.memoryKey, '') <> $scope"
    later = f"{_node('m', label, f'n.{_property(column)}', column)} AND m.{key} > n.{key}"
    successor = f"CALL (n) {{ {later} RETURN m ORDER BY m.{key} DESC LIMIT 1 }}"
    return tuple(
        f"UNWIND $rows AS key {_node('n', label, 'key')} MATCH (n){left}[r]{right}(other) WHERE {foreign} {successor} "
        f"CREATE (m){left}[moved:$(type(r))]{right}(other) SET moved = properties(r) DELETE r"
        for left, right in (("-", "->"), ("<-", "-"))
    )


def _property(column: str) -> str:
    return f"`{property_name(column)}`"


def _values(table: Table[Any], *ends: str, of: str = "n") -> str:
    properties = [f"{of}.{_property(column)}" for column in table.columns]
    return f"[{', '.join([*ends, *properties[len(ends) :]])}]"


def _map(table: Table[Any], start: int, extra: str = "") -> str:
    entries = [f"{_property(column)}: row[{at}]" for at, column in enumerate(table.columns)][start:]
    return f"{{{', '.join(filter(None, [*entries, extra]))}}}"


def _set(table: Table[Any], start: int) -> str:
    """Set each property by name, which is a third quicker than adding a map of them."""
    changes = [f"n.{_property(column)} = row[{at}]" for at, column in enumerate(table.columns)][start:]
    return f"SET {', '.join(changes)}"


def _seek(variable: str, label: Table[Any], condition: str, column: str | None = None) -> str:
    name = _property(column or next(iter(label.columns)))
    hint = f"USING INDEX SEEK {variable}:{label.name}(memoryKey, {name})"
    return (
        f"MATCH ({variable}:{label.name}) {hint} WHERE {variable}.memoryKey = $scope AND {variable}.{name} {condition}"
    )


def _node(variable: str, label: Table[Any], value: str, column: str | None = None) -> str:
    return _seek(variable, label, f"= {value}", column)


def _all(variable: str, label: Table[Any]) -> str:
    return _seek(variable, label, "IS NOT NULL")


def _all_links(link: Link[Any]) -> str:
    return f"{_all('a', link.source)} MATCH (a)-[n:{link.name}]->(b:{link.target.name}) WHERE b.memoryKey = $scope"


def _collected(label: Label[Any]) -> str:
    return f"COLLECT {{ UNWIND $rows AS key {_node('n', label, 'key')} RETURN {_values(label)} }}"


def _keyed(link: Table[Any]) -> str:
    hint = f"USING INDEX SEEK n:{link.name}(scope, source, target)"
    return f"MATCH ()-[n:{link.name}]->() {hint} WHERE n.scope = $number AND n.source = row[0] AND n.target = row[1]"


def _ends(link: Link[Any]) -> str:
    """Bind each row's nodes to `a` and `b`. Rows hold positions in two lists of keys, so each node is sought once."""

    def nodes(label: Label[Any], keys: str) -> str:
        return f"COLLECT {{ UNWIND ${keys} AS key OPTIONAL {_node('n', label, 'key')} RETURN n }} AS {keys}"

    lists = f"{nodes(link.source, 'sources')}, {nodes(link.target, 'targets')}"
    return f"WITH {lists} UNWIND $rows AS row WITH row, sources[row[0]] AS a, targets[row[1]] AS b"
