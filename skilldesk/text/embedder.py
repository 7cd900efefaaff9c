"""The embedding model: finding it, fetching it and running it."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from skilldesk.disk import expanded
from skilldesk.errors import SkilldeskError

Vectors = NDArray[np.float32]
Embed = Callable[[str], Vectors]

_TOKENIZER_FILE = "tokenizer.json"
_MOST_TOKENS = 256
# The commits of the two default models, so that everyone gets the weights that the router was fitted to.
_PINNED_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


class ModelChoice(Protocol):
    """The settings that say which model to use."""

    @property
    def model(self) -> str: ...

    @property
    def model_file(self) -> str: ...

    @property
    def hub_url(self) -> str: ...


class Embedder:
    def __init__(self, folder: Path, model_file: str) -> None:
        # Read while it is imported, which is when it stores a device id and starts to send.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        session_options = onnxruntime.SessionOptions()
        session_options.log_severity_level = 4
        # One line at a time gains little from threads, and their spinning starves concurrent requests.
        session_options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(folder / model_file), session_options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER_FILE)).compile()
        self._truncation = Truncation(_MOST_TOKENS)

    def embed(self, text: str) -> Vectors:
        output = self.token_vectors(text)
        vector: Vectors = output.mean(axis=0) if output.ndim == 2 else output
        return vector / np.linalg.norm(vector)

    def token_vectors(self, text: str) -> Vectors:
        """It takes one text at a time, since a quantised model's output depends on what else is in its batch."""
        tokens = self._tokenizer.encode(text[: _MOST_TOKENS * 12], padding=None, truncation=self._truncation)
        ids = np.array([tokens.ids], dtype=np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output: Vectors = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        return output


def similarities(vectors: Vectors, vector: Vectors) -> Vectors:
    # Not `@`: BLAS threads cost more than they save on a product this small.
    scores: Vectors = np.einsum("ij,j->i", vectors, vector)
    return scores


def _has_runtime() -> bool:
    return find_spec("onnxruntime") is not None


def model_name(options: ModelChoice) -> str:
    return f"{options.model}:{options.model_file}"


def model_folder(options: ModelChoice) -> Path | None:
    """Returns where the model is, if it can be run."""
    return folder_holding(options.model, (options.model_file, _TOKENIZER_FILE)) if _has_runtime() else None


def folder_holding(model: str, files: Sequence[str]) -> Path | None:
    """Returns where a model is on this disk. The Hugging Face cache is read directly: its client is slow to load."""
    folders: Sequence[Path] = [expanded(model)]
    if not folders[0].is_absolute():
        caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
        hub = os.environ.get("HF_HUB_CACHE") or Path(os.environ.get("HF_HOME") or caches / "huggingface", "hub")
        repository = expanded(hub) / f"models--{model.replace('/', '--')}"
        # The pinned revision comes first. Any other that is there already still serves.
        folders = sorted(
            repository.glob("snapshots/*"), key=lambda path: (path.name != _PINNED_REVISIONS.get(model), path)
        )
    return next((folder for folder in folders if all((folder / file).is_file() for file in files)), None)


_load = cache(Embedder)


def load_embedder(options: ModelChoice) -> Embedder | None:
    """Returns the model, if it is on this disk and loads."""
    folder = model_folder(options)
    try:
        return _load(folder, options.model_file) if folder else None
    except Exception:  # Both libraries raise bare exceptions for a damaged file; `doctor` reports it.
        return None


def fetch_model(options: ModelChoice, *, again: bool = False) -> None:
    if model_folder(options) and not again:
        return
    if not _has_runtime():
        raise SkilldeskError("onnxruntime is not installed, so routing uses keywords alone.")
    if cause := download(options.model, (_TOKENIZER_FILE, options.model_file), options.hub_url, again=again):
        raise SkilldeskError(
            f"The embedding model {options.model} cannot be fetched ({cause}), so routing uses "
            "keywords alone. Check the network, or set router.model to a folder that holds it."
        )


def download(model: str, files: Sequence[str], hub_url: str, *, again: bool) -> str:
    """Fetches a model's files into the Hugging Face cache. Returns '' or the kind of failure."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Xet downloads use a client of their own, which knows nothing of our proxies and certificates.
    os.environ["HF_HUB_DISABLE_XET"] = "1"
    import huggingface_hub as hub

    from skilldesk.network.clients import cause_of, sdk_client

    if hub.is_offline_mode():
        return "HF_HUB_OFFLINE is set"
    # The files are on other hosts, to which the client sends no token.
    hub.set_client_factory(partial(sdk_client, keeps_to_one_origin=False))
    endpoint = hub_url or None
    # A Hugging Face token is not for a mirror.
    token = False if hub_url else None
    revision = _PINNED_REVISIONS.get(model)
    try:
        # Fails at once when offline, where a download would retry for half a minute.
        hub.get_hf_file_metadata(
            hub.hf_hub_url(model, files[0], revision=revision, endpoint=endpoint), endpoint=endpoint, token=token
        )
        for file in files:
            hub.hf_hub_download(model, file, revision=revision, endpoint=endpoint, token=token, force_download=again)
    except Exception as error:  # The client raises its HTTP library's errors as well as its own.
        return cause_of(error)
    return ""
