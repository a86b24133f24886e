"""Answering questions: the charge that LTM cells collect from a question."""
