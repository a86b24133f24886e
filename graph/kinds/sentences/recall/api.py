"""The Python API for recall, prediction, associations and novelty."""

from functools import partial

from .....dynamics import pulsing
from .....dynamics.pulsing import Novelty, WeightedWord
from .....dynamics.words import split_words
from .... import limits
from ....engine.gateway import MemoryHandle
from ....errors import BadInputError, TooLargeError
from ....text.prose import read_plain
from ....validation import check_count, check_member, check_text
from ..kind import SENTENCES
from ..selection import read_filter
from ..types import Sentence
from .running import on_synapses
from .types import Network, Recall

SHORTLIST = 10
"""How many of the best answers to a cue compete as LTM cells."""


class RecallApi(MemoryHandle):
    """Pulsing a memory's networks. None of it changes what the memory has learned."""

    def recall(
        self,
        cue: str,
        network: Network | str = Network.MINICOLUMNS,
        *,
        repeats: int = 1,
        max_words: int = 50,
        traces: int = 0,
    ) -> Recall:
        """Stimulate the cue's words `repeats` times, and report what fires. Trace up to `traces` neurons."""
        words = split_words(check_text("cue", cue))
        network = check_member("network", network, Network)
        check_count("repeats", repeats, limits.REPEATS)
        check_count("maxWords", max_words, limits.RECALLED_WORDS)
        check_count("traces", traces, limits.TRACES, least=0)
        if (presented := len(words) * repeats) > limits.CUE_WORDS:
            raise TooLargeError(f"cue has {presented:,} words, counting repeats; the limit is {limits.CUE_WORDS:,}.")
        if network is Network.EPISODES:
            return self._recall_episode(cue, words, max_words, traces)
        on_layer = pulsing.recall_words if network is Network.WORDS else pulsing.recall_minicolumns
        run = partial(on_layer, repeats=repeats, max_words=max_words, traces=traces)
        fired, pending = on_synapses(self._gateway, lambda graph, rules: run(graph, words, rules))
        return Recall(fired.pulses, fired.traces, pending)

    def predict_next(self, context: str, limit: int = 5) -> list[WeightedWord]:
        """Return the words likeliest to come next, best first."""
        words = split_words(check_text("context", context))
        run = partial(pulsing.predict_next, limit=check_count("limit", limit))
        return on_synapses(self._gateway, lambda graph, rules: run(graph, words, rules))[0]

    def associations(self, word: str, limit: int = 10) -> list[WeightedWord]:
        """Return the words that a word's pulse charges most, strongest first."""
        words = split_words(check_text("word", word))
        if len(words) != 1:
            raise BadInputError(f"word must be one word, not {len(words):,}.")
        run = partial(pulsing.associations, limit=check_count("limit", limit))
        return on_synapses(self._gateway, lambda graph, rules: run(graph, words[0], rules))[0]

    def novelty(self, text: str) -> Novelty:
        """Rate how unexpected a text is, word by word, without learning it."""
        sentences = [split_words(piece.text) for piece in read_plain(check_text("text", text))]
        return on_synapses(self._gateway, lambda graph, _: pulsing.novelty(graph, sentences))[0]

    def _recall_episode(self, cue: str, words: list[str], max_words: int, traces: int) -> Recall:
        with self._gateway.snapshot(SENTENCES) as seen:
            ranking = seen.view.index.ask(cue, SHORTLIST, seen.view.answering(read_filter(None)))
            rows = [seen.view.at(slot) for slot in ranking.slots]
        episodes = [split_words(row.name) for row in rows]
        winner, fired = pulsing.recall_episode(
            episodes, words, seen.settings.mechanisms, max_words=max_words, traces=traces
        )
        sentence = None if winner is None else Sentence.from_row(self.name, rows[winner])
        return Recall(fired.pulses, fired.traces, sentence=sentence)
