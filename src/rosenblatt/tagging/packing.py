"""A tagger as the tree of settings and arrays that a model file holds, and back."""

from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.stored import STRINGS, from_the_future, pack_strings, require, take, unpack_strings
from rosenblatt.tagging import spans, templates
from rosenblatt.tagging.frozen import Frozen
from rosenblatt.tagging.learning import Learner
from rosenblatt.tagging.lexicon import Lexicon
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.nltk_model import NltkModel
from rosenblatt.tagging.pool import Entries
from rosenblatt.tagging.splitter import ROLES, TEMPLATES, Splitter

_FIELDS = {"settings", "names", "columns", "epochs", "counts", "tags", "weights"}
_OWN_FIELDS = {"templates", "scheme", "words", "extras", "keys", "moves", "state"}
_OPTIONAL_FIELDS = {"lexicon", "cells", "splitter"}
_SPLITTER_FIELDS = {
    "templates": list,
    "cuts": STRINGS,
    **dict.fromkeys(("keys", "counts", "tags", "weights", "moves"), np.ndarray),
}


def _pack_splitter(splitter: Splitter) -> dict:
    entries = splitter.decoder.entries
    return {
        "templates": splitter.templates,
        "cuts": pack_strings(splitter.cuts),
        "keys": entries.keys,
        "counts": entries.counts.astype(np.uint8),
        "tags": entries.tags.astype(np.uint8),
        "weights": entries.weights,
        "moves": splitter.decoder.moves,
    }


def _pack_optional(tagger: TaggerModel) -> dict:
    content: dict[str, Any] = {}
    if tagger.lexicon:
        entries = tagger.lexicon.entries
        content["lexicon"] = {"phrases": pack_strings(entries), "classes": pack_strings(entries.values())}
    if tagger.cells:
        content["cells"] = pack_strings(tagger.cells)
    if tagger.splitter:
        content["splitter"] = _pack_splitter(tagger.splitter)
    return content


def pack(tagger: TaggerModel, compact: bool) -> dict:
    learner, small = None if compact else tagger.learner, np.uint8 if len(tagger.names) < 256 else np.uint16
    if learner:
        learner.make_room(len(tagger.names))
    content: dict[str, Any] = {
        "settings": {
            "max_iter": int(tagger.settings.max_iter),
            "templates": None if tagger.settings.templates is None else list(tagger.settings.templates),
            "random_state": int(tagger.settings.random_state),
            "verbose": bool(tagger.settings.verbose),
        },
        "names": pack_strings(tagger.names),
        "columns": tagger.columns,
        "epochs": tagger.epochs,
    }
    source: Any = learner or tagger.ready()
    if isinstance(source, NltkModel):
        entries: Any = source
        fixed = {"words": pack_strings(source.fixed), "tags": np.array(list(source.fixed.values()), small)}
        content["nltk"] = {"features": pack_strings(source.features), **fixed}
    else:
        entries = learner.entries() if learner else source.entries
        content |= {
            "templates": tagger.templates,
            "scheme": tagger.scheme,
            "words": pack_strings(tagger.words),
            "extras": pack_strings(tagger.extras),
            "keys": entries.keys,
            "moves": source.moves,
            "state": learner
            and {"totals": entries.totals, "move_totals": learner.move_totals, "steps": learner.steps},
        }
    return content | {
        "counts": entries.counts.astype(small),
        "tags": entries.tags.astype(small),
        "weights": entries.weights,
        **_pack_optional(tagger),
    }


def _floats(array: np.ndarray, shape: tuple) -> np.ndarray:
    require(
        array.dtype.kind == "f" and array.shape == shape and (np.abs(array) < np.float64(1e30)).all(),
        "an array of weights",
    )
    return array


def _tag_numbers(array: np.ndarray, length: int, below: int) -> np.ndarray:
    require(
        array.dtype.kind == "u" and array.shape == (length,) and (array.astype(np.uint64) < below).all(),
        "an array of tags",
    )
    return array


def _entries(saved: dict, features: Any, tags: int) -> Entries:
    counts = _tag_numbers(saved["counts"], len(features), tags + 1)
    numbers = _tag_numbers(saved["tags"], int(counts.sum()), tags)
    return Entries(
        features, counts, numbers, _floats(saved["weights"], numbers.shape), np.zeros(len(numbers))
    )


def _keyed_entries(saved: dict, tags: int) -> Entries:
    keys = saved["keys"]
    require(keys.dtype == np.uint64 and keys.ndim == 1 and keys.all(), "the list of features")
    entries = _entries(saved, keys, tags)
    require((np.diff(np.sort(keys)) != 0).all() and entries.counts.all(), "the list of features")
    return entries


def _unpack_splitter(saved: dict) -> Splitter:
    fields = take(saved, _SPLITTER_FIELDS, "splitter")
    chosen, moves = fields["templates"], _floats(fields["moves"], (len(ROLES) + 1,) * 2)
    require(templates.columns_in(chosen) == templates.columns_in(TEMPLATES), "splitter")
    require(not templates.use_lexicon(chosen) and all(" " in pair for pair in fields["cuts"]), "splitter")
    entries, allowed = _keyed_entries(fields, len(ROLES)), spans.allowed_moves(ROLES, None)
    return Splitter(chosen, fields["cuts"], Frozen(templates.parse(chosen), entries, moves, allowed))


def _unpack_optional(saved: dict, tagger: TaggerModel) -> None:
    if "lexicon" in saved:
        fields = take(saved["lexicon"], {"phrases": STRINGS, "classes": STRINGS}, "lexicon")
        tagger.lexicon = Lexicon(dict(zip(fields["phrases"], fields["classes"], strict=True)))
        tagger.settings = tagger.settings._replace(lexicon=tagger.lexicon.entries)
    if "cells" in saved:
        tagger.cells = dict.fromkeys(unpack_strings(saved["cells"]))
    if "splitter" in saved:
        tagger.splitter = _unpack_splitter(saved["splitter"])
    # The kernels trust that every view in a template is there.
    require(templates.use_lexicon(tagger.templates) == bool(tagger.lexicon), "lexicon")
    require(bool(tagger.feature_columns) == bool(tagger.cells), "feature columns")


def unpack(saved: dict) -> TaggerModel:
    fields = _FIELDS | ({"nltk"} if "nltk" in saved else _OWN_FIELDS | _OPTIONAL_FIELDS)
    for name in (saved.keys() - fields) | (saved["settings"].keys() - set(TaggerSettings._fields)):
        raise from_the_future("tagger", name)
    tagger = TaggerModel(TaggerSettings(**saved["settings"]))
    tagger.settings.check()
    tagger.names = names = unpack_strings(saved["names"])
    tagger.columns, tagger.epochs = columns, _ = saved["columns"], int(saved["epochs"])
    require(0 < len(names) == len(set(names)) <= limits.TAGS, "the list of tags")
    require(
        columns is None
        or all(type(columns[k]) is int and columns[k] >= 0 for k in ("token", "tag", "width"))
        and type(columns["conllu"]) is bool,
        "the columns",
    )
    if "nltk" in saved:
        features = unpack_strings(saved["nltk"]["features"])
        entries = _entries(saved, features, len(names))
        words = unpack_strings(saved["nltk"]["words"])
        fixed = dict(zip(words, _tag_numbers(saved["nltk"]["tags"], len(words), len(names)).tolist()))
        tagger.decoder = NltkModel(names, features, entries.counts, entries.tags, entries.weights, fixed)
        return tagger
    require(saved["scheme"] in (None, *spans.SCHEMES), "the scheme")
    parsed, moves = templates.parse(saved["templates"]), _floats(saved["moves"], (len(names) + 1,) * 2)
    tagger.templates, tagger.scheme = saved["templates"], saved["scheme"]
    tagger.words, tagger.extras = (dict.fromkeys(unpack_strings(saved[name])) for name in ("words", "extras"))
    _unpack_optional(saved, tagger)
    entries, state = _keyed_entries(saved, len(names)), saved["state"]
    if state is None:
        tagger.decoder = Frozen(parsed, entries, moves, tagger.allowed())
    else:
        require(type(state["steps"]) is int and 0 <= state["steps"] < 2**62, "the number of steps")
        entries.totals = _floats(state["totals"], entries.tags.shape).astype(float)
        tagger.learner = Learner(
            entries, moves, _floats(state["move_totals"], moves.shape).astype(float), state["steps"]
        )
    return tagger
