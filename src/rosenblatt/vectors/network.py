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
_LOG_FATAL_ONLY = 4  # ONNX Runtime would print each error as well as raise it


class Tokenizer:
    """Turns text into the numbers of its word pieces. Cutting and padding are left to the caller.

    ``opening`` and ``closing`` are the markers that the network expects around a text, as [CLS] and [SEP].
    """

    def __init__(self, files: EncoderFiles) -> None:
        import tokenizers

        settings = files.read_json(files.tokenizer.name)
        try:
            settings_text = json.dumps({**settings, "padding": None, "truncation": None})
            loaded: Any = tokenizers.Tokenizer.from_str(settings_text)
            # Version 1 encodes with a compiled tokenizer; earlier ones with the loaded one itself.
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
            self.opening, self.closing = self._find_markers()
        except Exception as error:  # the library raises plain Exception
            raise Refusal("encoder_damaged", name=files.name, file=files.tokenizer.name) from error

    def _find_markers(self) -> tuple[list[int], list[int]]:
        """Return the markers before and after a text, by tokenising a sample with and without them."""
        marked = self._tokenizer.encode("a").ids
        (bare,) = self.pieces(["a"])
        for start in range(len(marked) + 1):
            end = start + len(bare)
            if marked[start:end] == bare:
                return marked[:start], marked[end:]
        raise ValueError("The tokenizer changes a text's pieces when it adds its markers.")

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each text's word pieces, without markers such as [CLS] and [SEP]."""
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def with_markers(self, pieces: list[int]) -> list[int]:
        """Return a text's pieces between the markers that the network expects, such as [CLS] and [SEP]."""
        return self.opening + pieces + self.closing


def _open_session(files: EncoderFiles) -> Any:
    """Load an encoder's ONNX file into an ONNX Runtime session on the CPU, with no telemetry or threads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only this stops the device ID, and only before the import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that has imported it already
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _LOG_FATAL_ONLY
    # Its own threads would ignore a container's quota, and a forked child would wait for them for ever at
    # exit. The encoder runs several batches at once instead.
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base class
        raise Refusal("encoder_damaged", name=files.name, file=files.network.name) from error


def _piece_output_name(outputs: list) -> str | None:
    """Return the name of the network's output that has a vector for each word piece, or None if none has."""
    for output in outputs:
        if output.name in _PIECE_OUTPUTS:
            return output.name
    for output in outputs:
        if len(output.shape) == 3 and output.name != "logits":  # the axes are row, piece and number
            return output.name
    return None


class OnnxNetwork:
    """An encoder's ONNX network, which gives a vector for each word piece, or for each text, or both.

    ``piece_output`` and ``text_output`` name those two outputs. Each is None if the network lacks it.
    """

    def __init__(self, files: EncoderFiles) -> None:
        self._name = files.name
        self.session = _open_session(files)
        self._input_types = {}
        for declared in self.session.get_inputs():
            self._input_types[declared.name] = np.int32 if "int32" in declared.type else np.int64
        outputs = self.session.get_outputs()
        self.piece_output = _piece_output_name(outputs)
        self.text_output = _TEXT_OUTPUT if _TEXT_OUTPUT in [output.name for output in outputs] else None

        input_names = set(self._input_types)
        inputs_fit = input_names >= _NEEDED_INPUTS and input_names <= _KNOWN_INPUTS
        if not inputs_fit or not (self.piece_output or self.text_output):
            raise Refusal("no_encoder", name=files.name)

    def inputs(self, rows: Sequence[list[int]]) -> dict[str, Array]:
        """Return the network's input arrays, by name, for rows of word pieces. Short rows are padded."""
        lengths = np.array(list(map(len, rows)))
        padded_length = max(lengths.max(), 1)
        positions = np.tile(np.arange(padded_length), (len(rows), 1))
        is_piece = positions < lengths[:, None]
        ids = np.zeros_like(positions)
        ids[is_piece] = np.concatenate(rows)
        arrays = {
            "input_ids": ids,
            "attention_mask": is_piece,
            "token_type_ids": np.zeros_like(ids),
            "position_ids": positions,
        }
        return {name: arrays[name].astype(dtype) for name, dtype in self._input_types.items()}

    def run(self, rows: Sequence[list[int]], by_piece: bool) -> Array:
        """Run the network on rows of word pieces, and return its float32 vectors.

        Their shape is (rows, padded pieces, width) with ``by_piece``, and otherwise (rows, width).
        """
        output_name = self.piece_output if by_piece else self.text_output
        if output_name is None:
            raise Refusal("encoder_without_words" if by_piece else "no_encoder", name=self._name)
        inputs = self.inputs(rows)
        try:
            (vectors,) = self.session.run([output_name], inputs)
        except Exception as error:
            raise Refusal("encoder_failed", name=self._name, cause=str(error).splitlines()[0]) from error
        expected_shape = inputs["input_ids"].shape if by_piece else (len(rows),)
        if vectors.shape[:-1] != expected_shape or not np.isfinite(vectors).all():
            raise Refusal("no_encoder", name=self._name)
        return vectors.astype(np.float32, copy=False)
