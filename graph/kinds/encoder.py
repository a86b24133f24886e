"""The sentence encoder of the `meaning` extra. Its libraries and its model are loaded only when a memory uses it."""

import hashlib
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ...dynamics.answering import pack_vector
from ...dynamics.words import split_words
from ..errors import UnavailableError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
REVISIONS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
"""The commit that is fetched for a name. For any other encoder, its fingerprint reveals a change."""

_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_XET_TELEMETRY_ENABLED": "0"}
"""The libraries read these when they are imported. Without them they report to their makers."""

_MODELS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_MOST_CHARACTERS = 4_000

_loading = threading.Lock()
_loaded: dict[str, "Encoder"] = {}


class Encoder:
    """A transformer whose token states are averaged. It may be used from any thread."""

    def __init__(self, location: str) -> None:
        for name, value in _NO_TELEMETRY.items():
            os.environ.setdefault(name, value)
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            model, tokenizer = _locate(location)
        except ImportError as error:
            raise UnavailableError(f"Meaning needs {error.name}: run `pip install 'pulsemem[meaning]'`.") from None
        onnxruntime.disable_telemetry_events()  # For Windows, and for a host that imported it before us.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Requests run side by side instead.
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            splitter = Tokenizer.from_file(tokenizer)
            splitter.padding, splitter.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = splitter.compile()
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.encode("A trial.")
        except Exception as error:  # Neither library has a base class for its errors.
            raise UnavailableError(f"{location!r} is not a sentence encoder that can be run: {error}") from None
        self.fingerprint = hashlib.sha256(model.read_bytes() + tokenizer.read_bytes()).hexdigest()[:16]
        self.identity = f"{location}@{self.fingerprint}"

    def encode(self, text: str) -> bytes:
        """Return a text's vector. Texts go one at a time: a quantised model's output depends on its whole batch."""
        tokens = np.array([self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids], np.int64)
        feed = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        states = np.asarray(self._session.run(None, {name: feed[name] for name in self._inputs})[0])
        return pack_vector(states[0].mean(axis=0))

    def familiarity(self, text: str) -> float:
        """Return the share of a text's words that are whole entries of the vocabulary."""
        words = [word.partition("'")[0] for word in split_words(text) if not word.isdecimal()]
        return sum(self._tokenizer.token_to_id(word) is not None for word in words) / max(len(words), 1)


def load_encoder(location: str) -> Encoder:
    """Return the encoder in a folder, or of a name on Hugging Face. A process loads each once."""
    if location not in _loaded:
        with _loading:
            _loaded[location] = _loaded.get(location) or Encoder(location)
    return _loaded[location]


def fingerprint_of(identity: str) -> str:
    return identity.rpartition("@")[2]


def encoder_of(identity: str) -> Encoder:
    """Return the very encoder that a memory's settings name."""
    location = identity.rpartition("@")[0]
    if (encoder := load_encoder(location)).identity != identity:
        raise UnavailableError(
            f"The files of the encoder {location!r} are not those that made this memory's vectors. "
            "Restore them, or set `meaning` to true again to encode the memory anew."
        )
    return encoder


def _locate(location: str) -> tuple[Path, Path]:
    """Return the files of the model and the tokenizer. The network is used only if they are not on this machine."""
    from huggingface_hub import hf_hub_download

    folder = Path(location)
    fetchers: list[Callable[[str], Path | str]] = [lambda name: (folder / name).resolve(strict=True)]
    if not folder.is_absolute():
        download = partial(hf_hub_download, location, revision=REVISIONS.get(location))
        fetchers = [partial(download, local_files_only=cached) for cached in (True, False)]
    for fetch in fetchers:
        for model in _MODELS:
            try:
                return Path(fetch(model)), Path(fetch(_TOKENIZER))
            except Exception:  # A missing file, or any failure of the hub's HTTP client.
                continue
    raise UnavailableError(
        f"The encoder {location!r} cannot be had. It needs {_TOKENIZER} and {' or '.join(_MODELS)}. "
        f"Run `hf download {DEFAULT_ENCODER} {_TOKENIZER} {_MODELS[0]} --revision {REVISIONS[DEFAULT_ENCODER]} "
        "--local-dir FOLDER` where Hugging Face can be reached, and serve with `--encoder FOLDER`."
    )
