"""API keys, and the view of a store that a key's grants allow."""
