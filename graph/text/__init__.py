"""Splitting plain text, Markdown and HTML into sentences. HTML is converted to Markdown first."""
