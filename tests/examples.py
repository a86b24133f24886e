"""Small data that several tests use."""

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
