"""Asks one question of indexes."""

from pulsemem.dynamics.answering import answer_questions


def answer(parts, question, limit, **options):
    return answer_questions(parts, [question], limit, **options)[0]
