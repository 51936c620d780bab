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
from rosenblatt.vectors.network import Network, Tokenizer
from rosenblatt.vectors.record import WIDTH, EncoderRecord

Source = str | os.PathLike  # a name on the hub, or a folder
_KEPT_OPEN = 2
_open: dict[EncoderRecord, Encoder] = {}  # the latest comes last
_lock = threading.Lock()
_downloaded = lru_cache(16)(files.on_hub)


@lru_cache(16)
def _hashed(found: EncoderFiles, stamps: tuple) -> str:
    return found.sha256()


def _sha256(found: EncoderFiles) -> str:
    """Hash an encoder's files, but only once while their sizes and times stay the same."""
    return _hashed(found, tuple((s.st_size, s.st_ctime_ns) for s in map(os.stat, found.hashed_files())))


def _locate(source: Source, revision: str | None = None) -> EncoderFiles:
    if not isinstance(source, str | os.PathLike):
        raise Refusal("encoder_unknown", name=repr(source))
    files.check_extra_is_installed()
    return _downloaded(str(source), revision, True) if files.is_hub_name(source) else files.in_folder(source)


def _keep(encoder: Encoder) -> Encoder:
    _open.pop(encoder.record, None)
    _open[encoder.record] = encoder
    for record in list(_open)[:-_KEPT_OPEN]:
        del _open[record]
    return encoder


def _load(found: EncoderFiles, stated: EncoderRecord) -> Encoder:
    """Load an encoder, and fill in what only its network can tell: its width, and any pooling of its own."""
    tokenizer = Tokenizer(found)
    network = Network(found)
    probe = [tokenizer.opening + tokenizer.pieces(["a"])[0] + tokenizer.closing]
    by_piece = network.run(probe, True).shape[-1] if network.piece_output else 0
    by_text = network.run(probe, False).shape[-1] if network.text_output else 0
    pools_itself = by_text and (not by_piece or (by_text == by_piece and stated.pooling in ("", "model")))
    pooling = "model" if pools_itself else stated.pooling or "mean"
    if not 0 < (width := by_piece or by_text) <= WIDTH:
        raise Refusal("no_encoder", name=found.name)
    return Encoder(replace(stated, width=width, pooling=pooling), tokenizer, network)


def open_encoder(source: Source) -> Encoder:
    """Open an encoder from a folder, or by its name on the hub. A name is downloaded if need be."""
    found = _locate(source)
    pooling = found.pooling()
    length = found.length()
    stated = EncoderRecord(
        found.name, found.revision, _sha256(found), 0, pooling or "", length, found.lower_case()
    )
    with _lock:
        for record, encoder in _open.items():
            if replace(record, width=0, pooling=record.pooling if pooling else "") == stated:
                return _keep(encoder)
        return _keep(_load(found, stated))


def relocated(record: EncoderRecord, source: Source) -> EncoderRecord:
    """Return the record with the place that ``source`` names, for a model that is saved again."""
    reopen(record, source)
    found = _locate(source, record.revision if source == record.name else None)
    return replace(record, name=found.name, revision=found.revision)


def reopen(record: EncoderRecord, source: Source | None = None) -> Encoder:
    """Open the encoder that a model was trained with, and refuse any other.

    Without ``source`` it must be in its folder or in the hub's cache, and nothing is downloaded.
    A ``source`` says where it is now; if that is a name on the hub, it is downloaded if need be.
    """
    if source is not None:
        found = _locate(source, record.revision if source == record.name else None)
    elif encoder := _open.get(record):
        return encoder
    else:
        files.check_extra_is_installed()
        try:
            if record.revision:
                found = files.on_hub(record.name, record.revision, download=False)
            else:
                found = files.in_folder(record.name)
        except Refusal as error:
            kind = "encoder_not_cached" if record.revision else "encoder_moved"
            raise Refusal(kind, name=record.name) from error
    if _sha256(found) != record.sha256:
        raise Refusal("other_encoder", name=record.name, found=found.name)
    with _lock:
        encoder = _open.get(record) or _load(found, record)
        if encoder.record != record:
            raise Refusal("other_encoder", name=record.name, found=found.name)
        return _keep(encoder)
