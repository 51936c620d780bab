"""Finding an encoder's files, in a folder or on the hub.

Only JSON, ONNX and files of weights are ever fetched or opened, so no code that comes with a model is run.
"""

import glob
import json
import mmap
import os
import re
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from rosenblatt.messages import Refusal
from rosenblatt.vectors.record import HUB_NAME

_PACKAGES = ("huggingface_hub", "tokenizers", "onnxruntime")  # of the extra "vectors"
_USUAL_NETWORKS = ("onnx/model.onnx", "model.onnx")
_USUAL_WEIGHT_SUFFIXES = ("_data", ".data")  # a network of over 2 GB keeps its weights in other files
_FIRST_DOWNLOADS = [
    *(network + suffix for network in _USUAL_NETWORKS for suffix in ("", *_USUAL_WEIGHT_SUFFIXES)),
    *("config.json", "tokenizer.json", "tokenizer_config.json", "modules.json"),
    *("sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json"),
]
_MODULE_FILES = ("config.json", "model.safetensors")
_FIRST_MODULES = ("Transformer", "Pooling", "Dropout")  # the last does nothing once a network is trained
# How protobuf writes the start of a tensor's external_data entry with the key "location". The group is the
# length of the file's name, which follows. Searching for this spares users the package onnx.
_LOCATION = re.compile(
    rb"\n\x08location\x12(?:(?<=\x6a.{12})|(?<=\x6a.{13}))([\x80-\xff]?[\x00-\x7f])", re.DOTALL
)


def size_and_time(path: Path) -> tuple[int, int]:
    """Return a file's size and the time of its last change, by which a cache can tell that it is the same."""
    status = path.stat()
    return status.st_size, status.st_ctime_ns


@lru_cache(16)
def _external_names(network: Path, version: tuple[int, int]) -> list[str]:
    """Return the names of the files in which an ONNX file keeps weights. ``version`` is for the cache."""
    if not network.stat().st_size:
        return []
    names = set()
    with open(network, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for match in _LOCATION.finditer(content):
            length = sum((byte & 0x7F) << (7 * n) for n, byte in enumerate(match[1]))  # 7 bits to a byte
            names.add(content[match.end() : match.end() + length].decode("utf-8", "replace"))
    return sorted(names)


class Module(NamedTuple):
    """One of the steps from a text to its vector that an encoder's ``modules.json`` lists."""

    kind: str  # such as "Pooling" or "Dense"
    folder: str  # which has its files


class EncoderFiles(NamedTuple):
    """The files of a pretrained encoder on this machine."""

    name: str  # on the hub, or else the folder's full path
    revision: str | None  # the hub's commit, or None for a folder
    folder: Path
    network: Path  # the ONNX file

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    def inside(self, file_name: str) -> Path:
        """Return the path of a file that the encoder's own files name. Refuse one outside its folder."""
        path = PureWindowsPath(file_name)  # which knows both kinds of slash
        if path.anchor or ".." in path.parts or "\0" in file_name:
            raise Refusal("encoder_lacks_weights", name=self.name, file=file_name)
        return self.folder / file_name

    def read_json(self, file_name: str, kind: type = dict) -> Any:
        """Return the dict or the list in a JSON file of the encoder, or an empty one if it is absent."""
        path = self.inside(file_name)
        if not path.is_file():
            return kind()
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, kind):
            raise Refusal("encoder_damaged", name=self.name, file=file_name)
        return content

    def modules(self) -> list[Module]:
        """Return the steps from a text to its vector, in order, or none if the encoder lists none."""
        listed = self.read_json("modules.json", list)
        try:
            return [
                Module(step["type"].rpartition(".")[2], step["path"].strip("/") or ".") for step in listed
            ]
        except (TypeError, KeyError, AttributeError):
            raise Refusal("encoder_damaged", name=self.name, file="modules.json") from None

    def later_modules(self) -> list[Module]:
        """Return the encoder's modules that follow the pooling, such as dense layers.

        Return none if they only normalise the vector, since every vector is scaled to length 1 anyway.
        """
        later = [module for module in self.modules() if module.kind not in _FIRST_MODULES]
        return later if any(module.kind != "Normalize" for module in later) else []

    def weight_names(self) -> list[str]:
        """Return the names, within the folder, of the files in which the network keeps weights."""
        network_folder = PurePosixPath(self.network.parent.relative_to(self.folder).as_posix())
        names = _external_names(self.network, size_and_time(self.network))
        return [str(network_folder / name) for name in names]

    def main_files(self) -> list[Path]:
        """Return the tokenizer, the network, and any file of weights that is named after the network."""
        weight_files = [Path(f"{self.network}{suffix}") for suffix in _USUAL_WEIGHT_SUFFIXES]
        return [self.tokenizer, self.network, *filter(Path.is_file, weight_files)]

    def extra_files(self, with_layers: bool) -> list[Path]:
        """Return the other files that the vectors depend on: the network's weights, and the later layers'."""
        paths = []
        for name in self.weight_names():
            if not self.inside(name).is_file():
                raise Refusal("encoder_lacks_weights", name=self.name, file=name)
            paths.append(self.inside(name))
        if with_layers:
            names = ["modules.json", *_files_of(self.later_modules())]
            paths += filter(Path.is_file, map(self.inside, names))
        main_files = self.main_files()
        return [path for path in paths if path not in main_files]


def _files_of(modules: list[Module]) -> list[str]:
    """Return the names of the files that modules may have in folders of their own."""
    return [f"{module.folder}/{name}" for module in modules if module.folder != "." for name in _MODULE_FILES]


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


def _snapshot(name: str, revision: str | None, file_names: list[str], download: bool) -> Path:
    """Return the folder in the hub client's cache that has those of a model's named files that exist."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the client reads it when it is imported
    import huggingface_hub
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    patterns = list(map(glob.escape, file_names))
    try:
        folder = huggingface_hub.snapshot_download(
            name, revision=revision, allow_patterns=patterns, local_files_only=not download
        )
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise Refusal("encoder_unknown", name=name) from None
    except Exception as error:  # the client's errors come from whichever HTTP library its version uses
        raise Refusal("encoder_unreachable", name=name, cause=type(error).__name__) from error
    return Path(folder)


def on_hub(name: str, revision: str | None, download: bool) -> EncoderFiles:
    """Return the files of a model on the Hugging Face hub. Without ``download``, they must be cached."""
    # The client refuses a cache that lacks any named file, but a saved model needs only those that it hashed.
    folder = _snapshot(name, revision, _FIRST_DOWNLOADS if download else ["tokenizer.json"], download)
    commit = folder.name  # the client names each snapshot after its commit
    files = _files_in(folder, name, commit)
    named_files = [*files.weight_names(), *_files_of(files.modules())] if download else []
    if named_files:  # the client warns unless one of the files exists, as the network does
        _snapshot(name, commit, [files.network.relative_to(folder).as_posix(), *named_files], download)
    return files
