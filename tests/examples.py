"""Small data that several tests use."""

from pulsemem.graph import SentenceInput

MONKEY = [
    "I have a monkey.",
    "My monkey is very small.",
    "It is very lovely.",
    "It likes to sit on my head.",
    "It can jump very quickly.",
    "It is also very clever.",
    "It learns quickly.",
    "My monkey is lovely.",
    "My son has a small dog.",
    "His dog is white and sweet.",
    "My daughter has a black cat.",
    "Her cat is small and clever.",
]
"""The training sentences of the dissertation's Figure 4-1."""

FRUIT = [
    {"fruit": "apple", "grams": 150, "colour": "red"},
    {"fruit": "apple", "grams": 170.5, "colour": "green"},
    {"fruit": "cherry", "grams": 8, "colour": "red"},
    {"fruit": "cherry", "grams": 6, "colour": None},
    {"fruit": "melon", "grams": 1200, "colour": "green"},
]


def fill(memory):
    """Give a memory something in every layer of its graph, as the page on Neo4j Browser has it."""
    memory.store_sentences([SentenceInput(text, source="monkeys") for text in MONKEY])
    memory.store_records(FRUIT)
    memory.observe("lights", [{"light": colour} for colour in ["red", "amber", "green", "flashing"] * 50])
    memory.record_outcome("hunger", "eat", "banana", 0.5)
    memory.record_outcome("hunger", "eat", "mattress", 0)
    memory.record_outcome("thirst", "drink", "water", 1)
    memory.consolidate()
