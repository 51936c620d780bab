"""Opening the encoder that a user names, and opening again the one that a saved model needs.

The last few encoders stay open with the vectors that they remember, so every fit of a search shares them.
"""

import os
import threading
from dataclasses import replace
from functools import lru_cache

from rosenblatt.messages import Refusal
from rosenblatt.vectors import files
from rosenblatt.vectors.encoder import Encoder
from rosenblatt.vectors.files import EncoderFiles
from rosenblatt.vectors.network import OnnxNetwork, Tokenizer
from rosenblatt.vectors.record import MOST_WIDTH, EncoderRecord

Source = str | os.PathLike  # a name on the hub, or a folder

_KEPT_OPEN = 2
_open: dict[EncoderRecord, Encoder] = {}  # the one that was used last comes last
_lock = threading.Lock()  # held while ``_open`` changes
_downloaded = lru_cache(16)(files.on_hub)  # so that a process asks the hub about a name only once

# What a record holds for these two fields until the encoder's network has been loaded.
_UNKNOWN_WIDTH = 0
_UNSTATED_POOLING = ""


@lru_cache(16)
def _cached_sha256(encoder_files: EncoderFiles, sizes_and_times: tuple) -> str:
    """Hash an encoder's files. ``sizes_and_times`` is only there to be part of the cache's key."""
    return encoder_files.sha256()


def _sha256(encoder_files: EncoderFiles) -> str:
    """Return the hash of an encoder's files. It is computed again only if their sizes or times change."""
    stats = map(os.stat, encoder_files.hashed_files())
    sizes_and_times = tuple((stat.st_size, stat.st_ctime_ns) for stat in stats)
    return _cached_sha256(encoder_files, sizes_and_times)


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
    sample = [tokenizer.with_markers(pieces) for pieces in tokenizer.pieces(["a"])]
    piece_width = network.run(sample, by_piece=True).shape[-1] if network.piece_output else 0
    text_width = network.run(sample, by_piece=False).shape[-1] if network.text_output else 0
    width = piece_width or text_width
    if not 0 < width <= MOST_WIDTH:
        raise Refusal("no_encoder", name=encoder_files.name)

    if not piece_width:
        pooling = "model"  # the network gives nothing but its own pooled vector
    elif stated.pooling != _UNSTATED_POOLING:
        pooling = stated.pooling
    elif text_width == piece_width:
        pooling = "model"
    else:
        pooling = "mean"
    return Encoder(replace(stated, width=width, pooling=pooling), tokenizer, network)


def _agrees_with(record: EncoderRecord, stated: EncoderRecord) -> bool:
    """Return True if an open encoder's record agrees with all that an encoder's files have ``stated``."""
    completed = replace(stated, width=record.width, pooling=stated.pooling or record.pooling)
    return completed == record


def open_encoder(source: Source) -> Encoder:
    """Open an encoder from a folder, or by its name on the hub. A name is downloaded if need be."""
    encoder_files = _locate(source)
    stated = EncoderRecord(
        name=encoder_files.name,
        revision=encoder_files.revision,
        pooling=encoder_files.pooling() or _UNSTATED_POOLING,
        length=encoder_files.length(),
        sha256=_sha256(encoder_files),
        width=_UNKNOWN_WIDTH,
        lower_case=encoder_files.lower_case(),
    )
    with _lock:
        for record, encoder in _open.items():
            if _agrees_with(record, stated):
                return _keep_open(encoder)
        return _keep_open(_load(encoder_files, stated))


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
    if _sha256(encoder_files) != record.sha256:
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
