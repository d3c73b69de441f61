"""A pretrained sentence encoder in ONNX form, and the workspace's copy of it."""

import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from interest_tasks import threads
from interest_tasks.errors import UserError
from interest_tasks.interests import parameters
from interest_tasks.interests.artifacts import ENCODER, EncoderFacts
from interest_tasks.settings.interests import DEFAULT_ENCODER, NO_ENCODER
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""Where a model's repository or folder may keep it, the quickest first."""
MAX_TOKENS = 64
TEXTS_A_TASK = 256


@dataclass(frozen=True)
class Encoder:
    model: Path
    tokenizer: Path

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row of length 1 for each text, whatever the other texts and the cores. About 1,500 a second a core."""
        session, tokenizer = self._loaded
        inputs = [one.name for one in session.get_inputs()]

        def vector(text: str) -> np.ndarray:
            # A quantised model scales its numbers over the whole batch, so texts that shared a batch would
            # change each other's vectors.
            ids = np.array([tokenizer.encode(text).ids[:MAX_TOKENS]], np.int64)
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            return session.run(None, {name: known[name] for name in inputs})[0][0].mean(axis=0)

        if not texts:
            return np.zeros((0, len(vector(""))), np.float32)
        parts = (texts[start : start + TEXTS_A_TASK] for start in range(0, len(texts), TEXTS_A_TASK))
        vectors = np.concatenate(threads.each(lambda part: [vector(text) for text in part], parts))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def knows(self, words: Sequence[str]) -> np.ndarray:
        """Whether its vocabulary has each word whole or in long pieces. Foreign and made-up words are in crumbs."""
        _, tokenizer = self._loaded
        marks = len(tokenizer.encode("").ids)
        unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
        ids = [tokenizer.encode(word).ids for word in words]
        pieces, letters = np.array([len(one) - marks for one in ids]), np.array([len(word) for word in words])
        readable = np.array([unknown.isdisjoint(one) for one in ids], bool)
        return readable & ((pieces == 1) | (letters >= parameters.LETTERS_A_PIECE * pieces))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or onnxruntime reports its use to its makers.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        tokenizer = Tokenizer.from_file(str(self.tokenizer))
        tokenizer.padding = None
        return onnxruntime.InferenceSession(
            self.model, options, ["CPUExecutionProvider"]
        ), tokenizer.compile()


def load(ws: Workspace, name: str) -> Encoder | None:
    """The encoder that the setting `labels.encoder` names, copied into the workspace on first use.

    None if the setting is "none", or if it is the default and the model hub is out of reach.
    """
    if name == NO_ENCODER:
        return None
    try:
        stored = ws.commit(ENCODER.at(fingerprint(name)), name, _fetch, name)
    except _NotFetched as error:
        if name != DEFAULT_ENCODER:
            raise
        log.warning("%s Going on without it, so audiences rest on the log's own words alone.", error)
        return None
    return Encoder(ws.local_path(stored, "model.onnx"), ws.local_path(stored, "tokenizer.json"))


class _NotFetched(UserError):
    pass


def _fetch(out: Path, name: str) -> EncoderFacts:
    shutil.copyfile(_find(name, ["tokenizer.json"]), out / "tokenizer.json")
    shutil.copyfile(_find(name, MODEL_FILES), out / "model.onnx")
    try:
        [vector] = Encoder(out / "model.onnx", out / "tokenizer.json").encode(["a query"])
    except Exception as error:  # Both libraries raise plain Exception.
        raise UserError(
            f"The setting labels.encoder names {name}, which is no sentence encoder: {error}"
        ) from None
    log.info("Copied the sentence encoder %s into the workspace", name)
    return EncoderFacts(name=name, dimensions=len(vector))


def _find(name: str, files: Sequence[str]) -> Path:
    """The first of the files that the folder has, or this machine's cache of the hub, or the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    folder = Path(name).expanduser()
    for file in files:
        if folder.is_dir():
            if (folder / file).is_file():
                return folder / file
            continue
        try:
            cached = try_to_load_from_cache(name, file)
            return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
        except RemoteEntryNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise _NotFetched(
                f"The sentence encoder {name} is not a folder, and could not be fetched from the model hub "
                f"({type(error).__name__}). Check the name and the network, or set labels.encoder to a folder "
                f'that holds it, or to "{NO_ENCODER}".'
            ) from error
    raise UserError(f"The setting labels.encoder names {name}, which has no {' or '.join(files)}.")
