"""The score of docs/answering.md, one episode at a time, for memories in which every term is rare."""

import math
from datetime import date
from itertools import pairwise

from pulsemem.dynamics.answering.cues import only_rhymes
from pulsemem.dynamics.answering.labels import date_terms, dates_named, naming_terms, speaker_term
from pulsemem.dynamics.answering.question import read_question
from pulsemem.dynamics.answering.terms import Analyser
from pulsemem.dynamics.answering.traits import SAYS_LITTLE, traits_of, traits_of_text
from pulsemem.dynamics.words import fold

ANALYSER = Analyser()


def grams(key):
    if len(key) < 3 or any(character.isdigit() for character in key):
        return set()
    return {f"<{key}>"[start : start + 4] for start in range(len(key) - 1)}


def likeness(asked, stored):
    shared = len(grams(asked) & grams(stored))
    return shared / (0.7 * len(grams(asked)) + (1 - 0.7) * len(grams(stored))) if shared >= 2 else 0


class Oracle:
    def __init__(self, episodes):
        self.episodes = sorted(episodes, key=lambda episode: episode.place)
        self.terms = {episode: ANALYSER.terms(f"{episode.text} {episode.heading}") for episode in self.episodes}
        self.text = {episode: [key for key, _, _ in terms] for episode, terms in self.terms.items()}
        self.labels = {episode: self.labels_of(episode) for episode in self.episodes}
        self.length = sum(map(len, self.text.values()))
        self.sources = {self.source_of(episode) for episode in self.episodes if self.text[episode]}

    def labels_of(self, episode):
        terms = [*map(speaker_term, naming_terms(ANALYSER.terms(episode.speaker or "")))]
        return [key for key, _, _ in terms + (date_terms(episode.time.date(), episode.text) if episode.time else [])]

    def source_of(self, episode):
        if episode.source is None:
            return (episode,)
        return tuple(other for other in self.episodes if other.source == episode.source)

    def fan_out(self, key):
        return sum(key in self.text[episode] + self.labels[episode] for episode in self.episodes)

    def rarity(self, key):
        fan_out = self.fan_out(key)
        return math.log(1 + (len(self.episodes) - fan_out + 0.5) / (fan_out + 0.5)) ** 1.25

    def drive(self, key, kind):
        word = 1 + 0.1 * min(8, max(0, len(key) - 2))
        return self.rarity(key) * {"word": word, "function": 0.6, "fragment": 0.25, "speaker": 0.25, "date": 5}[kind]

    def reaches(self, question):
        """Map each cue of the text to the strength with which it stimulates each stored key."""
        reaches = {key: {key: 1} if self.fan_out(key) else {} for key, _, _ in question.topic + question.grammar}
        free = {key for terms in self.terms.values() for key, kind, _ in terms if kind == "word"} - set(reaches)
        for key in [key for key, kind, _ in question.topic if kind == "word"]:
            for unlikeness, other in sorted(
                (-likeness(key, other), other) for other in free if not only_rhymes(key, other)
            )[:4]:
                if -unlikeness >= 0.39:
                    reaches[key][other] = (0.9 * unlikeness * min(1, self.rarity(other) / self.rarity(key))) ** 2
                    free.remove(other)
        return reaches

    def response(self, episode, reach):
        repeats = sum(reach.get(key, 0) for key in self.text[episode])
        relative_length = repeats and len(self.text[episode]) * len(self.episodes) / self.length
        return 1.6 * repeats / (repeats + 0.6 * (0.7 + 0.3 * relative_length))

    def first(self, episode, reach):
        return next((position for position, key in enumerate(self.text[episode]) if key in reach), None)

    def sensed(self, episode, reach):
        source = self.source_of(episode)
        responses = [self.response(episode, reach) * (1 + 0.02 / (1 + min(99, self.first(episode, reach) or 0)))]
        for offset, share in ((-1, 0.5), (-2, 0.3), (1, 0.3), (2, 0.2)):
            if 0 <= (index := source.index(episode) + offset) < len(source):
                answers_it = offset == -1 and source[index].text.strip().endswith("?")
                responses.append((1 if answers_it else share) * self.response(source[index], reach))
        return max(responses)

    def source_response(self, episode, reach):
        source = self.source_of(episode)
        repeats = sum(strength for other in source for key, strength in reach.items() if key in self.text[other])
        relative_length = repeats and sum(len(self.text[other]) for other in source) * len(self.sources) / self.length
        return 2.2 * repeats / (repeats + 1.2 * (0.25 + 0.75 * relative_length))

    def closeness(self, episode, earlier, later):
        start, end = self.first(episode, earlier), self.first(episode, later)
        if start is None or end is None or abs(end - start) > 10:
            return 0
        return (1 + (abs(end - start) - 1) / 15) ** -4 * (1 if end > start else 0.5)

    def scores(self, text):
        """Map the place of each match to its score."""
        dates, _ = dates_named(fold(text), date.min)
        question = read_question(text, ANALYSER.terms(text), {key for key, _, _ in ANALYSER.terms(text)}, dates)
        reaches = self.reaches(question)
        topic = [(self.drive(key, kind), reaches[key]) for key, kind, _ in question.topic if reaches[key]]
        grammar = [(self.drive(key, kind), reaches[key]) for key, kind, _ in question.grammar]
        scores = {}
        for episode in self.episodes:
            labels = [(key, kind) for key, kind, _ in question.labels if key in self.labels[episode]]
            if not labels and not any(self.sensed(episode, reach) for _, reach in topic):
                continue
            score = sum(drive * self.sensed(episode, reach) for drive, reach in topic + grammar)
            score += 0.35 * sum(drive * self.source_response(episode, reach) for drive, reach in topic)
            for (drive, reach), (next_drive, next_reach) in pairwise(topic):
                score += 0.2 * min(drive, next_drive) * self.closeness(episode, reach, next_reach)
            score += sum(self.drive(key, kind) for key, kind in labels)
            score *= 1.5 if any(kind == "speaker" for _, kind in labels) else 1
            score *= 1.3 if any(traits_of(key, kind) & question.wanted for key, kind, _ in self.terms[episode]) else 1
            score *= 0.6 if traits_of_text(episode.text) & SAYS_LITTLE else 1
            scores[episode.place] = score * (0.9 if episode.text.strip().endswith("?") else 1)
        return scores
