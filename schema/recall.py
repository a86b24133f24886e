"""Types and queries for pulsing recall."""

from typing import Annotated

import strawberry

from .. import graph
from .common import Info, MemoryName, about, blocking, field
from .sentence_types import Sentence

CELL = "Its index in the word's minicolumn. Null on the other networks, and for a cue word that no one cell answers to."

Limit = Annotated[int, about("How many words to return at most.")]

strawberry.enum(
    graph.Network,
    description="WORDS (ANAKG) blends sentences that share words. MINICOLUMNS (LUMAKG) continues a stored sentence "
    "from any part of it. EPISODES replays the winning LTM cell: one whole sentence.",
)
strawberry.enum(graph.NeuronState, description="The six states of a pulsing neuron.")


@strawberry.type(description="A neuron firing.")
class Pulse:
    word: str = field("The neuron's word.")
    cell: int | None = field(CELL)
    at_ms: float = field("When it fired, in simulated milliseconds.")
    cued: bool = field("Whether the word came from the cue.")


@strawberry.type(description="A neuron at one moment.")
class Sample:
    at_ms: float = field("The moment, in simulated milliseconds.")
    activation: float = field("Rest is 0, and a new neuron's threshold is 1.")
    state: graph.NeuronState = field("What the neuron is doing.")


@strawberry.type(description="One neuron's activation over time.")
class Trace:
    word: str = field("The neuron's word.")
    cell: int | None = field(CELL)
    samples: list[Sample] = field("One every 5 ms, until all neurons are at rest.")


@strawberry.type(description="What a cue made fire.")
class Recall:
    words: list[str] = field("The words in firing order, the cue's own among them.")
    text: str = field("The words as one string.")
    pulses: list[Pulse] = field("Each word's pulse. A repeated cue appears once, at its last presentation.")
    traces: list[Trace] = field("As many as `traces` asked for: the neurons that fired, then the most charged.")
    sentence: Sentence | None = field("On EPISODES, the stored sentence that was replayed.")
    pending: int = field("How many stored sentences are not woven yet, and so took no part.")


@strawberry.type(description="A word with a weight.")
class WeightedWord:
    word: str = field("The word, normalised and in lower case.")
    weight: float = field("0 to 1.")


@strawberry.type(description="How unexpected a text is.")
class Novelty:
    score: float = field("The mean of the words' weights: 0 for stored text, and 1 if no word is known.")
    words: list[WeightedWord] = field("Each word in turn, with how unexpected it is.")


@strawberry.type
class RecallQuery:
    @blocking(Recall, "Pulsing recall: stimulate the cue's words and report what fires.")
    def recall(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        cue: Annotated[str, about("The words to stimulate, in order.")],
        network: Annotated[graph.Network, about("The network to pulse.")] = graph.Network.MINICOLUMNS,
        repeats: Annotated[int, about("How often to present the cue, so that charge builds up. Not on EPISODES.")] = 1,
        max_words: Annotated[int, about("How many words to return at most, the cue's among them.")] = 50,
        traces: Annotated[int, about("How many neurons to return the activation of, over time.")] = 0,
    ) -> graph.Recall:
        return info.context.memory(memory).recall(cue, network, repeats=repeats, max_words=max_words, traces=traces)

    @blocking(list[WeightedWord], "The words likeliest to come next, best first. All candidates' weights add up to 1.")
    def predict_next(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        context: Annotated[str, about("The text so far.")],
        limit: Limit = 5,
    ) -> list[graph.WeightedWord]:
        return info.context.memory(memory).predict_next(context, limit)

    @blocking(list[WeightedWord], "The words that a word's pulse charges most, strongest first.")
    def associations(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        word: Annotated[str, about("One word.")],
        limit: Limit = 10,
    ) -> list[graph.WeightedWord]:
        return info.context.memory(memory).associations(word, limit)

    @blocking(Novelty, "How unexpected a text is, word by word, without learning it.")
    def novelty(
        self, info: Info, *, memory: MemoryName = "default", text: Annotated[str, about("The text to rate.")]
    ) -> graph.Novelty:
        return info.context.memory(memory).novelty(text)
