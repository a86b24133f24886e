"""The search libraries that a question is timed beside. Each stems, and returns the best ten with their text."""

import re
from collections.abc import Sequence

import bm25s
import Stemmer
import tantivy
from bm25s.stopwords import STOPWORDS_EN_PLUS

from pulsemem.graph import SentenceInput

from ..questions import DEPTH

Found = list[tuple[str | None, str]]
"""The id and the text of each match."""

STOP_LISTS = {
    "tantivy": None,
    "tantivy, its 33 stop words": tantivy.Filter.stopword("english"),
    f"tantivy, {len(STOPWORDS_EN_PLUS)} stop words": tantivy.Filter.custom_stopword(list(STOPWORDS_EN_PLUS)),
}

_WORD = re.compile(r"\w+")


def searchable(sentence: SentenceInput) -> str:
    """Return a sentence with its speaker and date, which pulsemem is given too."""
    return " ".join(filter(None, (sentence.speaker, sentence.time and f"{sentence.time:%d %B %Y}", sentence.text)))


class Bm25s:
    """With its longer stop list, and the parameters that suit short passages."""

    def __init__(self, sentences: Sequence[SentenceInput], texts: list[str]) -> None:
        self._sentences = sentences
        self._options = {"stopwords": "en_plus", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
        self._retriever = bm25s.BM25(k1=0.9, b=0.4)
        self._retriever.index(bm25s.tokenize(texts, **self._options), show_progress=False)

    def ask(self, question: str) -> Found:
        return self.ask_many([question])[0]

    def ask_many(self, questions: Sequence[str]) -> list[Found]:
        tokens = bm25s.tokenize(list(questions), return_ids=False, **self._options)
        found, _ = self._retriever.retrieve(tokens, k=DEPTH, show_progress=False)
        return [[(self._sentences[number].id, self._sentences[number].text) for number in each] for each in found]


class Tantivy:
    """In memory and in one segment. Without a stop list it uses the stock `en_stem`."""

    def __init__(self, sentences: Sequence[SentenceInput], texts: list[str], stop_list: tantivy.Filter | None) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=True, tokenizer_name="stopping" if stop_list else "en_stem")
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        self._index = tantivy.Index(schema.build())
        self._index.config_reader("manual")
        if stop_list:
            lowered = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
            stopping = lowered.filter(stop_list).filter(tantivy.Filter.stemmer("english"))
            self._index.register_tokenizer("stopping", stopping.build())
        writer = self._index.writer(heap_size=1_000_000_000, num_threads=1)
        for sentence, text in zip(sentences, texts, strict=True):
            writer.add_document(tantivy.Document(id=sentence.id or "", text=text))
        writer.commit()
        writer.wait_merging_threads()
        self._reload()

    def ask(self, question: str) -> Found:
        # The strict parser refuses a question that has only stop words.
        query, _ = self._index.parse_query_lenient(" ".join(_WORD.findall(question.lower())), ["text"])
        found = [self._searcher.doc(address) for _, address in self._searcher.search(query, DEPTH, count=False).hits]
        return [(document["id"][0], document["text"][0]) for document in found]

    def ask_many(self, questions: Sequence[str]) -> list[Found]:
        """Ask one after another, since tantivy has no call for many."""
        return list(map(self.ask, questions))

    def store(self, text: str) -> None:
        writer = self._index.writer(num_threads=1)
        writer.add_document(tantivy.Document(id="", text=text))
        writer.commit()
        writer.wait_merging_threads()

    def ask_anew(self, question: str) -> Found:
        """Ask so as to see the last write."""
        self._reload()
        return self.ask(question)

    def _reload(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()
