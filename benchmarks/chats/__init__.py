"""Everyday chats, written and labelled by a model."""
