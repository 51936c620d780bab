"""Opening the encoder that a user names, and opening again the one that a saved model needs.

The last few encoders stay open with the vectors that they remember, so every fit of a search shares them.
"""

import hashlib
import os
import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from rosenblatt.messages import Refusal
from rosenblatt.vectors import conventions, files
from rosenblatt.vectors.encoder import Encoder
from rosenblatt.vectors.files import EncoderFiles
from rosenblatt.vectors.layers import Layer, load_layers
from rosenblatt.vectors.network import OnnxNetwork, Tokenizer
from rosenblatt.vectors.record import MOST_WIDTH, EncoderRecord

Source = str | os.PathLike  # a name on the hub, or a folder

_KEPT_OPEN = 2
_open: dict[EncoderRecord, Encoder] = {}  # the one that was used last comes last
_completed: dict[EncoderRecord, EncoderRecord] = {}  # from what files state to what loading then settled
_lock = threading.Lock()  # held while ``_open`` changes
_downloaded = lru_cache(16)(files.on_hub)  # so that a process asks the hub about a name only once

# What a record holds for these two fields until the encoder's network has been loaded.
_UNKNOWN_WIDTH = 0
_UNSTATED_POOLING = ""


@lru_cache(16)
def _cached_sha256(paths: tuple[Path, ...], sizes_and_times: tuple) -> str:
    """Return the SHA-256 of the files' own SHA-256 digests. ``sizes_and_times`` is for the cache."""
    combined = hashlib.sha256()
    for path in paths:
        with open(path, "rb") as file:
            combined.update(hashlib.file_digest(file, "sha256").digest())
    return combined.hexdigest()


def _sha256(paths: list[Path]) -> str:
    """Return one hash for some files, or "" for none. It is computed again only if they have changed."""
    if not paths:
        return ""
    return _cached_sha256(tuple(paths), tuple(map(files.size_and_time, paths)))


def _locate(source: Source, revision: str | None = None) -> EncoderFiles:
    """Return the files of the encoder that a user names: a folder, or a hub model, which is downloaded."""
    if not isinstance(source, str | os.PathLike):
        raise Refusal("encoder_unknown", name=repr(source))
    files.check_extra_is_installed()
    if files.is_hub_name(source):
        return _downloaded(str(source), revision, download=True)
    return files.in_folder(source)


def _locate_again(record: EncoderRecord, source: Source) -> EncoderFiles:
    """Return the files at ``source``. If that is the record's own hub name, take the recorded revision."""
    revision = record.revision if source == record.name else None
    return _locate(source, revision)


def _locate_offline(record: EncoderRecord) -> EncoderFiles:
    """Return an encoder's files from where training found them, without using the network."""
    files.check_extra_is_installed()
    try:
        if record.revision:
            return files.on_hub(record.name, record.revision, download=False)
        return files.in_folder(record.name)
    except Refusal as error:
        problem = "encoder_not_cached" if record.revision else "encoder_moved"
        raise Refusal(problem, name=record.name) from error


def _keep_open(encoder: Encoder) -> Encoder:
    """Mark an encoder as the one used last, let go of all but the last few, and return the encoder."""
    _open.pop(encoder.record, None)
    _open[encoder.record] = encoder
    for record in list(_open)[:-_KEPT_OPEN]:
        del _open[record]
    return encoder


def _load(encoder_files: EncoderFiles, stated: EncoderRecord) -> Encoder:
    """Load an encoder, and complete the ``stated`` record with its vectors' width and its pooling.

    Only the network can tell those, so it is run once on a sample text.
    """
    tokenizer = Tokenizer(encoder_files)
    network = OnnxNetwork(encoder_files)
    pooling = stated.pooling
    # A network's own vector for a text has been through all of the encoder's layers.
    if network.text_output and (
        stated.has_layers or pooling == _UNSTATED_POOLING or not network.piece_output
    ):
        pooling = "model"
    elif pooling == _UNSTATED_POOLING:
        pooling = "mean"
    if pooling == "model" and not stated.pools_prompt:
        raise Refusal("encoder_layer", name=encoder_files.name, layer="include_prompt")

    sample = [tokenizer.with_markers(pieces) for pieces in tokenizer.pieces(["a"])]
    width = network.run(sample, by_piece=pooling != "model").shape[-1]
    layers: list[Layer] = []
    if stated.has_layers and pooling != "model":
        layers, width = load_layers(encoder_files, width)
    if not 0 < width <= MOST_WIDTH:
        raise Refusal("no_encoder", name=encoder_files.name)
    return Encoder(replace(stated, width=width, pooling=pooling), tokenizer, network, layers)


def _stated_record(encoder_files: EncoderFiles, for_words: bool) -> EncoderRecord:
    """Return an encoder's settings and hashes, as far as its files tell them without running it.

    The vectors' width is left unknown. With ``for_words``, the encoder will give a vector for each word,
    which needs no prompt and no layers after the pooling.
    """
    has_layers = not for_words and bool(encoder_files.later_modules())
    prompt = "" if for_words else conventions.prompt(encoder_files)
    pooling = "mean" if for_words else conventions.pooling(encoder_files)
    return EncoderRecord(
        name=encoder_files.name,
        revision=encoder_files.revision,
        pooling=pooling or _UNSTATED_POOLING,
        length=conventions.length(encoder_files),
        sha256=_sha256(encoder_files.main_files()),
        width=_UNKNOWN_WIDTH,
        lower_case=conventions.lower_case(encoder_files),
        prompt=prompt,
        pools_prompt=not prompt or conventions.pools_prompt(encoder_files),
        has_layers=has_layers,
        extra_sha256=_sha256(encoder_files.extra_files(has_layers)),
    )


def open_encoder(source: Source, for_words: bool = False) -> Encoder:
    """Open an encoder from a folder, or by its name on the hub. A name is downloaded if need be.

    It is for the vectors of texts or, with ``for_words``, for those of words.
    """
    encoder_files = _locate(source)
    stated = _stated_record(encoder_files, for_words)
    with _lock:
        encoder = _open.get(_completed.get(stated, stated)) or _load(encoder_files, stated)
        _completed[stated] = encoder.record
        return _keep_open(_open.get(encoder.record, encoder))


def _are_recorded(encoder_files: EncoderFiles, record: EncoderRecord) -> bool:
    """Return True if an encoder's files have the hashes that a record holds."""
    if _sha256(encoder_files.main_files()) != record.sha256:
        return False
    if not record.extra_sha256:
        return True
    return _sha256(encoder_files.extra_files(record.has_layers)) == record.extra_sha256


def reopen(record: EncoderRecord, source: Source | None = None) -> Encoder:
    """Open the encoder that a model was trained with, and refuse any other.

    Without ``source`` it must be in its folder or in the hub's cache, and nothing is downloaded.
    A ``source`` says where it is now; if that is a name on the hub, it is downloaded if need be.
    """
    if source is None:
        already_open = _open.get(record)
        if already_open:
            return already_open
        encoder_files = _locate_offline(record)
    else:
        encoder_files = _locate_again(record, source)
    if not _are_recorded(encoder_files, record):
        raise Refusal("other_encoder", name=record.name, found=encoder_files.name)
    with _lock:
        encoder = _open.get(record) or _load(encoder_files, record)
        if encoder.record != record:
            raise Refusal("other_encoder", name=record.name, found=encoder_files.name)
        return _keep_open(encoder)


def relocated(record: EncoderRecord, source: Source) -> EncoderRecord:
    """Return a copy of an encoder's record that points to the folder or hub name where it is now."""
    reopen(record, source)  # refuses another encoder
    encoder_files = _locate_again(record, source)
    return replace(record, name=encoder_files.name, revision=encoder_files.revision)
