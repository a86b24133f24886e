"""A LlamaIndex retriever. It needs the `llama-index` extra."""

import asyncio
from functools import partial

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from ...graph import SentenceFilter
from .retrieving import AnyMemory, retrieve

_NOT_FOR_PROMPTS = ["sentence", "score", "confidence"]
"""LlamaIndex writes a node's other metadata above its text."""


class PulsememRetriever(BaseRetriever):
    """Retrieves the passages that answer a question, best first. With `only_if_known`, none when it is unsure."""

    def __init__(
        self,
        memory: AnyMemory,
        similarity_top_k: int = 4,
        where: SentenceFilter | None = None,
        only_if_known: bool = False,
    ) -> None:
        super().__init__()
        self._memory, self._options = memory, (similarity_top_k, where, only_if_known)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = retrieve(self._memory, query_bundle.query_str, *self._options)
        node = partial(TextNode, excluded_llm_metadata_keys=_NOT_FOR_PROMPTS)
        return [
            NodeWithScore(node=node(id_=each.id, text=each.text, extra_info=each.metadata), score=each.score)
            for each in found
        ]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
