"""Finding an encoder's files, in a folder or on the hub, and reading its settings.

Only JSON and ONNX files are ever fetched or opened, so no code that comes with a model is run.
"""

import hashlib
import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rosenblatt.messages import Refusal
from rosenblatt.vectors.record import FEWEST_PIECES, HUB_NAME, MOST_PIECES, POOLINGS

_PACKAGES = ("huggingface_hub", "tokenizers", "onnxruntime")  # of the extra "vectors"
_USUAL_NETWORKS = ("onnx/model.onnx", "model.onnx")
_WEIGHT_SUFFIXES = ("_data", ".data")  # a network of over 2 GB keeps its weights in a second file
_DOWNLOADED_FILES = [
    *(network + suffix for network in _USUAL_NETWORKS for suffix in ("", *_WEIGHT_SUFFIXES)),
    *("config.json", "tokenizer.json", "tokenizer_config.json"),
    *("sentence_bert_config.json", "1_Pooling/config.json"),
]
_USUAL_LENGTH = 512  # in word pieces, for an encoder whose files state none
_IMPLAUSIBLE_LENGTH = 2**31  # files state a huge length, such as 10^30, for "unknown"

# Older files of sentence-transformers have a switch for each pooling, such as pooling_mode_cls_token.
# "mean_sqrt_len" differs from the mean only in length, which scaling to length 1 undoes.
_SWITCH_PREFIX = "pooling_mode_"
_POOLING_OF_SWITCH = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
    "weightedmean_tokens": "weightedmean",
}


def _is_plausible_length(length: object) -> bool:
    return type(length) is int and FEWEST_PIECES <= length < _IMPLAUSIBLE_LENGTH


class EncoderFiles(NamedTuple):
    """The files of a pretrained encoder on this machine, and the settings that they state."""

    name: str  # on the hub, or else the folder's full path
    revision: str | None  # the hub's commit, or None for a folder
    folder: Path
    network: Path  # the ONNX file

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    def hashed_files(self) -> list[Path]:
        """Return the files that identify the encoder: its tokenizer, its network and any separate weights."""
        weight_files = [Path(f"{self.network}{suffix}") for suffix in _WEIGHT_SUFFIXES]
        return [self.tokenizer, self.network, *filter(Path.is_file, weight_files)]

    def sha256(self) -> str:
        """Return one hash for the encoder's files: the SHA-256 of their own SHA-256 digests, in order."""
        combined = hashlib.sha256()
        for path in self.hashed_files():
            with open(path, "rb") as file:
                combined.update(hashlib.file_digest(file, "sha256").digest())
        return combined.hexdigest()

    def read_json(self, file_name: str) -> dict:
        """Return the content of a JSON file in the encoder's folder, or an empty dict if it is absent."""
        path = self.folder / file_name
        if not path.is_file():
            return {}
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise Refusal("encoder_damaged", name=self.name, file=file_name)
        return content

    def pooling(self) -> str | None:
        """Return the pooling of a text's vectors that the encoder's files state, such as "mean", or None."""
        settings = self.read_json("1_Pooling/config.json")
        stated = settings.get("pooling_mode")
        if not stated:
            switches = [key for key, is_on in settings.items() if is_on and _SWITCH_PREFIX in key]
            stated = [switch.removeprefix(_SWITCH_PREFIX) for switch in switches]
        elif not isinstance(stated, list):
            stated = [stated]
        modes = [_POOLING_OF_SWITCH.get(mode, mode) for mode in map(str, stated)]
        if not modes:
            return None
        if len(modes) > 1 or modes[0] not in POOLINGS or modes[0] == "model":
            raise Refusal("encoder_pooling", name=self.name, modes=modes)
        return modes[0]

    def length(self) -> int:
        """Return how many word pieces the encoder reads at once, from the first of its files that says."""
        truncation = self.read_json(self.tokenizer.name).get("truncation")
        if not isinstance(truncation, dict):
            truncation = {}
        stated_lengths = [
            self.read_json("sentence_bert_config.json").get("max_seq_length"),
            truncation.get("max_length"),
            self.read_json("tokenizer_config.json").get("model_max_length"),
        ]
        length = next(filter(_is_plausible_length, stated_lengths), None) or _USUAL_LENGTH
        network_positions = self.read_json("config.json").get("max_position_embeddings", 0)
        if _is_plausible_length(network_positions):
            length = min(length, network_positions)
        return min(length, MOST_PIECES)

    def lower_case(self) -> bool:
        """Return True if the encoder's files say that texts must be put in lower case first."""
        return self.read_json("sentence_bert_config.json").get("do_lower_case") is True


def check_extra_is_installed() -> None:
    """Raise a Refusal that says what to install, unless all packages of the extra "vectors" are there."""
    if not all(map(find_spec, _PACKAGES)):
        raise Refusal("needs_vectors", packages=" ".join(_PACKAGES))


def is_hub_name(source: str | os.PathLike) -> bool:
    """Return True for a string such as "owner/model", unless a local folder has that path."""
    return isinstance(source, str) and bool(HUB_NAME.fullmatch(source)) and not os.path.exists(source)


def _find_network(folder: Path, encoder_name: str) -> Path:
    """Return the ONNX file in an encoder's folder: one of the usual name, or else the only one there is."""
    for usual in _USUAL_NETWORKS:
        if (folder / usual).is_file():
            return folder / usual
    networks = sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    if not networks:
        raise Refusal("encoder_lacks", name=encoder_name, file="model.onnx")
    if len(networks) > 1:
        raise Refusal("encoder_networks", name=encoder_name, files=[path.name for path in networks])
    return networks[0]


def _files_in(folder: Path, name: str, revision: str | None) -> EncoderFiles:
    """Return the encoder's files in a folder, and refuse a folder that lacks a network or a tokenizer."""
    files = EncoderFiles(name, revision, folder, _find_network(folder, name))
    if not files.tokenizer.is_file():
        raise Refusal("encoder_lacks", name=name, file=files.tokenizer.name)
    return files


def in_folder(source: str | os.PathLike) -> EncoderFiles:
    """Return the files of the encoder in a local folder."""
    folder = Path(source).expanduser()
    if not os.fspath(source) or not folder.is_dir():
        raise Refusal("encoder_unknown", name=os.fspath(source))
    return _files_in(folder, os.path.abspath(folder), revision=None)


def on_hub(name: str, revision: str | None, download: bool) -> EncoderFiles:
    """Return the files of a model on the Hugging Face hub. Without ``download``, they must be cached."""
    import huggingface_hub
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        folder = huggingface_hub.snapshot_download(
            name, revision=revision, allow_patterns=_DOWNLOADED_FILES, local_files_only=not download
        )
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise Refusal("encoder_unknown", name=name) from None
    except Exception as error:  # the client's errors come from whichever HTTP library its version uses
        raise Refusal("encoder_unreachable", name=name, cause=type(error).__name__) from error
    commit = Path(folder).name  # the client names each snapshot after its commit
    return _files_in(Path(folder), name, commit)
