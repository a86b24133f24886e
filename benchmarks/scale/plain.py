"""The peer of the server: plain strawberry resolvers on a store's own full-text index.

    python -m benchmarks.scale.plain LOCATION LABEL

It is given what makes it quick: cached parsing and validation, one round trip a request, no other index, and the
same settings for garbage collection as `pulsemem serve`.
"""

import re
import socket
import sqlite3
import sys
import uuid
from datetime import UTC, datetime
from typing import Any

import neo4j
import strawberry
import uvicorn
from strawberry.asgi import GraphQL
from strawberry.extensions import ParserCache, ValidationCache

from pulsemem.server import garbage

from .rig import open_driver

Row = dict[str, Any]


class Neo4jIndex:
    def __init__(self, url: str, label: str) -> None:
        self._label, self._driver = label, open_driver(url, neo4j.AsyncGraphDatabase)
        with open_driver(url) as driver:
            english = "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}"
            driver.execute_query(
                f"CREATE FULLTEXT INDEX {label} IF NOT EXISTS FOR (n:{label}) ON EACH [n.text] {english}"
            )
            driver.execute_query("CALL db.awaitIndex($name)", name=label)

    async def search(self, words: list[str]) -> list[Any]:
        statement = "CALL db.index.fulltext.queryNodes($index, $words, {limit: 10}) YIELD node, score"
        return await self._run(
            f"{statement} RETURN node.id, node.text, score", index=self._label, words=" ".join(words)
        )

    async def insert(self, rows: list[Row]) -> None:
        await self._run(f"UNWIND $rows AS row CREATE (n:{self._label}) SET n = row", rows=rows)

    async def _run(self, statement: str, **parameters: Any) -> list[Any]:
        async with self._driver.session(database="neo4j") as session:
            return await (await session.run(statement, parameters)).values()


class SqliteIndex:
    """FTS5, as durable as pulsemem's store."""

    def __init__(self, path: str, label: str) -> None:
        self._label, self._connection = label, sqlite3.connect(path)
        columns = "text, id UNINDEXED, source UNINDEXED, speaker UNINDEXED, time UNINDEXED, storedAt UNINDEXED"
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {label} USING fts5({columns}, tokenize = porter)"
        )

    async def search(self, words: list[str]) -> list[Any]:
        statement = f"SELECT id, text, -rank FROM {self._label}(?) ORDER BY rank LIMIT 10"
        return self._connection.execute(statement, [" OR ".join(words)]).fetchall()

    async def insert(self, rows: list[Row]) -> None:
        with self._connection:
            values = "(:text, :id, :source, :speaker, :time, :storedAt)"
            self._connection.executemany(f"INSERT INTO {self._label} VALUES {values}", rows)


@strawberry.input
class SentenceInput:
    text: str
    id: strawberry.ID | None = None
    source: str | None = None
    speaker: str | None = None
    time: datetime | None = None


@strawberry.type
class Sentence:
    id: strawberry.ID
    text: str


@strawberry.type
class Match:
    sentence: Sentence
    score: float


@strawberry.type
class Answer:
    matches: list[Match]
    confidence: float


def build_schema(index: Neo4jIndex | SqliteIndex) -> strawberry.Schema:
    """Return as much of pulsemem's schema as the benchmark's requests use."""

    async def store(sentences: list[SentenceInput]) -> list[Sentence]:
        now = datetime.now(UTC).isoformat()
        rows = [
            vars(each)
            | {"id": each.id or uuid.uuid4().hex, "time": each.time and each.time.isoformat(), "storedAt": now}
            for each in sentences
        ]
        await index.insert(rows)
        return [Sentence(id=row["id"], text=row["text"]) for row in rows]

    @strawberry.type
    class Query:
        @strawberry.field
        async def ask_question(self, memory: str, question: str) -> Answer:
            words = re.findall(r"[^\W_]+", question.lower())
            found = await index.search(words) if words else []
            matches = [Match(sentence=Sentence(id=id, text=text), score=score) for id, text, score in found]
            return Answer(matches=matches, confidence=1)

    @strawberry.type
    class Mutation:
        @strawberry.mutation
        async def store_sentence(self, memory: str, text: str, source: str | None = None) -> Sentence:
            return (await store([SentenceInput(text=text, source=source)]))[0]

        @strawberry.mutation
        async def store_sentences(self, memory: str, sentences: list[SentenceInput]) -> list[Sentence]:
            return await store(sentences)

    return strawberry.Schema(Query, Mutation, extensions=[ParserCache, ValidationCache])


def main(location: str, label: str) -> None:
    app = GraphQL(build_schema((Neo4jIndex if "://" in location else SqliteIndex)(location, label)))
    garbage.collect_as_a_server()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/graphql", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
