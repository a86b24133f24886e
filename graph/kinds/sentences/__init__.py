"""Sentences: episodes, and the word and minicolumn graphs woven from them."""
