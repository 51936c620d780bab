"""Running an encoder's tokenizer and its ONNX network. Only this module touches those two libraries."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.messages import Refusal
from rosenblatt.vectors.files import EncoderFiles

Array = np.ndarray
_NEEDED_INPUTS = {"input_ids", "attention_mask"}
_KNOWN_INPUTS = {*_NEEDED_INPUTS, "token_type_ids", "position_ids"}
_PIECE_OUTPUTS = ("last_hidden_state", "token_embeddings")
_TEXT_OUTPUT = "sentence_embedding"
_FATAL_ONLY = 4  # ONNX Runtime would print each error as well as raise it


class Tokenizer:
    """Turns text into the numbers of its word pieces. Cutting and padding are left to the caller."""

    def __init__(self, files: EncoderFiles) -> None:
        import tokenizers

        spec = files.settings(files.tokenizer.name)
        try:
            loaded: Any = tokenizers.Tokenizer.from_str(
                json.dumps({**spec, "padding": None, "truncation": None})
            )
            # Version 1 encodes with a compiled tokenizer; earlier ones with the loaded one itself.
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            marked = self._tokenizer.encode("a").ids
            (bare,) = self.pieces(["a"])
            start = next(n for n in range(len(marked) + 1) if marked[n : n + len(bare)] == bare)
        except Exception as error:  # the library raises plain Exception
            raise Refusal("encoder_damaged", name=files.name, file=files.tokenizer.name) from error
        # The markers that the model expects around a text, such as [CLS] and [SEP].
        self.opening = marked[:start]
        self.closing = marked[start + len(bare) :]

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        return [found.ids for found in self._tokenizer.encode_batch(texts, add_special_tokens=False)]


class Network:
    """An ONNX file that gives a vector for each word piece, or for each text, or both."""

    def __init__(self, files: EncoderFiles) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():  # as joblib's workers set it
            options.intra_op_num_threads = int(threads)
        self._name = files.name
        try:
            self.session = onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no other base class
            raise Refusal("encoder_damaged", name=files.name, file=files.network.name) from error
        inputs = self.session.get_inputs()
        outputs = self.session.get_outputs()
        self._input_types = {x.name: np.int32 if "int32" in x.type else np.int64 for x in inputs}
        by_piece = [x.name for x in outputs if x.name in _PIECE_OUTPUTS]
        by_piece += [x.name for x in outputs if len(x.shape) == 3 and x.name != "logits"]
        self.piece_output = by_piece[0] if by_piece else None
        self.text_output = _TEXT_OUTPUT if any(x.name == _TEXT_OUTPUT for x in outputs) else None
        if not _NEEDED_INPUTS <= self._input_types.keys() <= _KNOWN_INPUTS or not (
            by_piece or self.text_output
        ):
            raise Refusal("no_encoder", name=files.name)

    def inputs(self, rows: Sequence[list[int]]) -> dict[str, Array]:
        """Return the network's inputs for these rows of pieces, padded on the right."""
        lengths = np.array(list(map(len, rows)))
        positions = np.tile(np.arange(max(lengths.max(), 1)), (len(rows), 1))
        ids = np.zeros_like(positions)
        mask = positions < lengths[:, None]
        ids[mask] = np.concatenate(rows)
        known = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": 0 * ids,
            "position_ids": positions,
        }
        return {name: known[name].astype(kind) for name, kind in self._input_types.items()}

    def run(self, rows: Sequence[list[int]], by_piece: bool) -> Array:
        """Return an array of (row, piece, number), or of (row, number) if not ``by_piece``."""
        output = self.piece_output if by_piece else self.text_output
        inputs = self.inputs(rows)
        if output is None:
            raise Refusal("encoder_without_words" if by_piece else "no_encoder", name=self._name)
        try:
            (vectors,) = self.session.run([output], inputs)
        except Exception as error:
            raise Refusal("encoder_failed", name=self._name, cause=str(error).splitlines()[0]) from error
        if vectors.shape[:-1] != inputs["input_ids"].shape[: 1 + by_piece] or not np.isfinite(vectors).all():
            raise Refusal("no_encoder", name=self._name)
        return vectors.astype(np.float32, copy=False)
