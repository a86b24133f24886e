"""What the adapters share: the memories that they take, and a question's matches as passages with flat metadata."""

from typing import Any, NamedTuple

from ...graph import Memory, SentenceFilter
from ..client import AsyncRemoteMemory, RemoteMemory
from ..json_values import to_json

AnyMemory = Memory | RemoteMemory | AsyncRemoteMemory


def blocking(memory: AnyMemory) -> Memory | RemoteMemory:
    """Return a memory with methods that wait. The adapters call it on a thread when they serve async code."""
    return memory.blocking if isinstance(memory, AsyncRemoteMemory) else memory


class Retrieved(NamedTuple):
    id: str
    text: str
    score: float
    metadata: dict[str, Any]


def retrieve(
    memory: AnyMemory, question: str, limit: int, where: SentenceFilter | None, only_if_known: bool
) -> list[Retrieved]:
    """Return each match as its chain and its passage. With `only_if_known`, an unsure answer gives nothing."""
    answer = blocking(memory).ask(question, limit, where)
    found = []
    for match in answer.matches if answer.best or not only_if_known else ():
        sentence, passage = match.sentence, match.passage()
        lines = [link.sentence.text for link in match.chain if link.sentence.text not in passage] + [passage]
        lines += [f"(Since replaced by: {match.replaced_by.text})"] if match.replaced_by else []
        fields = {"source": sentence.source, "speaker": sentence.speaker, "time": to_json(sentence.time)}
        fields |= {"sentence": sentence.text, "score": match.score, "confidence": answer.confidence}
        metadata = (sentence.metadata or {}) | {name: value for name, value in fields.items() if value is not None}
        found.append(Retrieved(sentence.id, "\n".join(lines), match.score, metadata))
    return found
