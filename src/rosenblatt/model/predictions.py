"""A file's rows with the model's answers beside them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rosenblatt.formats.libsvm import SparseChunk, SparseFile
from rosenblatt.formats.names import key
from rosenblatt.formats.table import Table
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model, Verdicts
from rosenblatt.model.reasons import reasons

_EXPLAINED = 3


def _answers(model: Model, verdicts: Verdicts) -> dict[str, pa.Array]:
    rows, predicted, positive = np.arange(len(verdicts.predicted)), verdicts.predicted, model.labels.positive
    many = verdicts.scores.shape[1] > 1
    if many:
        scores = verdicts.scores[rows, predicted]
    else:
        scores = -verdicts.scores[:, 0] + 0 if positive == 0 else verdicts.scores[:, 0] + 0
    answers = {
        "prediction": pa.array(model.labels.names, pa.string()).take(predicted),
        "score": pa.array(scores),
    }
    if verdicts.probabilities is not None:
        answers["probability"] = pa.array(verdicts.probabilities[rows, predicted if many else positive])
    return answers


def annotated(
    model: Model, data: Table | SparseFile, cutoff: float | None, explain: bool
) -> Iterator[dict[str, pa.Array]]:
    """Columns by name, a chunk at a time."""
    empty = True
    for chunk, encoded in model.encoded(data.chunks):
        verdicts = model.judge(encoded, cutoff)
        answers = _answers(model, verdicts)
        if explain:
            found = reasons(model, chunk, encoded, verdicts.predicted, _EXPLAINED)
            texts = ["; ".join(f"{own.text} ({own.contribution:+.3g})" for own in row) for row in found]
            answers["explanation"] = pa.array(texts, pa.string())
        if isinstance(chunk, SparseChunk):
            own = {"label": pa.array(chunk.labels, pa.string()).take(chunk.label_of)}
        else:
            own = {}
            for name, column in zip(chunk.table.names, chunk.columns):
                while key(name) in answers or name in own:
                    name = f"input_{name}"
                own[name] = column
        yield own | answers
        empty = False
    if empty:
        raise Refusal("no_rows", file=data.name)
