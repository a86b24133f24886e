"""Streams: steps are journalled, replayed through a cortex, and folded into checkpoints."""
