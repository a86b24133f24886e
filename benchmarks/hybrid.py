"""The peer for meaning: a flat FAISS index, fused with a search by words by reciprocal rank."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import faiss
import numpy as np

from pulsemem.graph.kinds.encoder import DEFAULT_ENCODER, load_encoder

from .questions import DEPTH, with_bm25s

FUSION_OFFSET = 60

Rank = Callable[[str], list[int]]
"""Returns the numbers of the texts that best answer a question."""


def with_faiss(vectors: Sequence[bytes]) -> Rank:
    """Rank by the exact cosine with the default encoder's vector of the question."""
    stored, encoder = _unit_rows(vectors), load_encoder(DEFAULT_ENCODER)
    index = faiss.IndexFlatIP(stored.shape[1])
    index.add(stored)
    return lambda question: index.search(_unit_rows([encoder.encode(question)]), DEPTH)[1][0].tolist()


def with_words(texts: Iterable[str]) -> Rank:
    return with_bm25s("en", [{"id": number, "text": text} for number, text in enumerate(texts)])


def with_hybrid_search(texts: Sequence[str], vectors: Sequence[bytes] | None = None) -> Rank:
    """Fuse the best ten of each. The texts are encoded here unless their vectors are given."""
    rankers = with_words(texts), with_faiss(vectors or list(map(load_encoder(DEFAULT_ENCODER).encode, texts)))

    def rank(question: str) -> list[int]:
        scores: defaultdict[int, float] = defaultdict(float)
        for ranker in rankers:
            for place, number in enumerate(ranker(question), 1):
                scores[number] += 1 / (FUSION_OFFSET + place)
        return sorted(scores, key=lambda number: -scores[number])[:DEPTH]

    return rank


def _unit_rows(vectors: Sequence[bytes]) -> np.ndarray:
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32)
    faiss.normalize_L2(rows)
    return rows
