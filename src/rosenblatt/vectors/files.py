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
from rosenblatt.vectors.record import FEWEST_PIECES, HUB_NAME, PIECES, POOLINGS

_PACKAGES = ("huggingface_hub", "tokenizers", "onnxruntime")
_NETWORKS = ("onnx/model.onnx", "model.onnx")
_WEIGHTS_BESIDE = ("_data", ".data")  # a network of over 2 GB keeps its weights in a second file
_FETCHED = [
    *(network + ending for network in _NETWORKS for ending in ("", *_WEIGHTS_BESIDE)),
    *("config.json", "tokenizer.json", "tokenizer_config.json"),
    *("sentence_bert_config.json", "1_Pooling/config.json"),
]
_USUAL_LENGTH = 512
# The switches in older files of sentence-transformers. Its "mean_sqrt_len" differs from the mean only
# in length, which scaling to length 1 undoes.
_OLD_POOLINGS = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
    "cls_token": "cls",
    "max_tokens": "max",
    "weightedmean_tokens": "weightedmean",
}


class EncoderFiles(NamedTuple):
    name: str
    revision: str | None
    folder: Path
    network: Path

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    def hashed_files(self) -> list[Path]:
        beside = (Path(f"{self.network}{ending}") for ending in _WEIGHTS_BESIDE)
        return [self.tokenizer, self.network, *(path for path in beside if path.is_file())]

    def sha256(self) -> str:
        """Return the SHA-256 of the files' own SHA-256 digests, joined in order."""
        joined = hashlib.sha256()
        for path in self.hashed_files():
            with open(path, "rb") as file:
                joined.update(hashlib.file_digest(file, "sha256").digest())
        return joined.hexdigest()

    def settings(self, name: str) -> dict:
        """Return the content of one of the folder's JSON files, or an empty dict if it is absent."""
        path = self.folder / name
        try:
            content = json.loads(path.read_bytes()) if path.is_file() else {}
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise Refusal("encoder_damaged", name=self.name, file=name)
        return content

    def pooling(self) -> str | None:
        """Return the pooling that the model states, or None if it states none."""
        settings = self.settings("1_Pooling/config.json")
        prefix = "pooling_mode_"
        switched_on = [key.removeprefix(prefix) for key, on in settings.items() if prefix in key and on]
        stated = settings.get("pooling_mode") or switched_on
        modes = [
            _OLD_POOLINGS.get(str(m), str(m)) for m in (stated if isinstance(stated, list) else [stated])
        ]
        if len(modes) > 1 or not set(modes) <= set(POOLINGS) - {"model"}:
            raise Refusal("encoder_pooling", name=self.name, modes=modes)
        return modes[0] if modes else None

    def length(self) -> int:
        """Return how many word pieces the model reads at once, from the first of its files that says."""
        truncation = self.settings(self.tokenizer.name).get("truncation")
        stated = (
            self.settings("sentence_bert_config.json").get("max_seq_length"),
            truncation.get("max_length") if isinstance(truncation, dict) else None,
            self.settings("tokenizer_config.json").get("model_max_length"),  # 10^30 stands for "unknown"
            _USUAL_LENGTH,
        )
        length = next(n for n in stated if type(n) is int and FEWEST_PIECES <= n < 2**31)
        positions = self.settings("config.json").get("max_position_embeddings")
        if type(positions) is int and positions >= FEWEST_PIECES:
            length = min(length, positions)
        return min(length, PIECES)

    def lower_case(self) -> bool:
        return self.settings("sentence_bert_config.json").get("do_lower_case") is True


def check_extra_is_installed() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise Refusal("needs_vectors", packages=" ".join(_PACKAGES))


def is_hub_name(source: str | os.PathLike) -> bool:
    """Return True for text such as "owner/model", unless a folder here has that path."""
    return isinstance(source, str) and bool(HUB_NAME.fullmatch(source)) and not os.path.exists(source)


def _files_in(folder: Path, name: str, revision: str | None) -> EncoderFiles:
    usual = [folder / network for network in _NETWORKS if (folder / network).is_file()]
    networks = usual[:1] or sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    if len(networks) > 1:
        raise Refusal("encoder_networks", name=name, files=[path.name for path in networks])
    if not networks or not (folder / "tokenizer.json").is_file():
        raise Refusal("encoder_lacks", name=name, file="tokenizer.json" if networks else "model.onnx")
    return EncoderFiles(name, revision, folder, networks[0])


def in_folder(source: str | os.PathLike) -> EncoderFiles:
    folder = Path(source).expanduser()
    if not os.fspath(source) or not folder.is_dir():
        raise Refusal("encoder_unknown", name=os.fspath(source))
    return _files_in(folder, os.path.abspath(folder), None)


def on_hub(name: str, revision: str | None, download: bool) -> EncoderFiles:
    """Find a hub model in the hub client's cache. Only with ``download`` is the network used."""
    import huggingface_hub
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        folder = huggingface_hub.snapshot_download(
            name, revision=revision, allow_patterns=_FETCHED, local_files_only=not download
        )
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise Refusal("encoder_unknown", name=name) from None
    except Exception as error:  # the client's errors come from whichever HTTP library its version uses
        raise Refusal("encoder_unreachable", name=name, cause=type(error).__name__) from error
    return _files_in(Path(folder), name, Path(folder).name)
