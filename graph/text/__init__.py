"""Splitting plain text and Markdown into sentences."""
