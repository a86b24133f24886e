"""The vectors of records' texts, for a memory that has `meaning` on. They are computed when needed, and not stored."""

import threading
from hashlib import sha256

import numpy as np
from cachetools import LRUCache

from ..encoder import encoder_of

_KEPT_BYTES = 2**22
"""These serve texts that are asked about or repeated. A stored record keeps its own vector."""
_ENTRY_BYTES = 350
"""What a cached vector takes beside its numbers."""


class Meanings:
    """Encodes texts, from any thread. The encoder is loaded for the first one."""

    def __init__(self, identity: str) -> None:
        self.identity = identity
        self._vectors = LRUCache[bytes, bytes](_KEPT_BYTES, getsizeof=lambda vector: len(vector) + _ENTRY_BYTES)
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return int(self._vectors.currsize)

    def __call__(self, text: str) -> np.ndarray:
        key = sha256(text.encode()).digest()  # The text itself must not outlive its record.
        with self._lock:
            vector = self._vectors.get(key)
        if vector is None:
            vector = encoder_of(self.identity).encode(text)
            with self._lock:
                self._vectors[key] = vector
        return np.frombuffer(vector, np.int8)
