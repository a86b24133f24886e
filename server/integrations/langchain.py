"""A LangChain retriever. It needs the `langchain` extra."""

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import SkipValidation

from ...graph import SentenceFilter
from .retrieving import AnyMemory, retrieve


class PulsememRetriever(BaseRetriever):
    """Retrieves the passages that answer a question, best first."""

    memory: AnyMemory
    k: int = 4
    where: SkipValidation[SentenceFilter | None] = None
    only_if_known: bool = False
    """Return nothing when the memory does not know, instead of what is near."""

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        found = retrieve(self.memory, query, self.k, self.where, self.only_if_known)
        return [Document(each.text, id=each.id, metadata=each.metadata) for each in found]
