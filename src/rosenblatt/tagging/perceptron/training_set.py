"""Tagged sentences as the flat arrays that the training kernel reads."""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel
from rosenblatt.tagging.features.batches import NO_VALUES, ExtraFeatures
from rosenblatt.tagging.perceptron.keys import feature_key

Array = np.ndarray
UNKNOWN_TAG = -1  # the true tag of a token that has none


@kernel
def _list_features(
    template_table: Array, views: Array, bounds: Array, extras: ExtraFeatures,
    keys: Array, values: Array, starts: Array,
) -> None:  # fmt: skip
    """Write the keys of each token's features into ``keys``, and where each token's begin into ``starts``.

    A token has the features of the templates, and then the caller's own, whose ``values`` are copied too.
    Sentence n has the tokens from ``bounds[n]`` to ``bounds[n + 1]``.
    """
    count = 0
    for sentence in range(len(bounds) - 1):
        start = bounds[sentence]
        end = bounds[sentence + 1]
        for token in range(start, end):
            for template in range(len(template_table)):
                keys[count] = feature_key(template_table, template, views, token, start, end)
                count += keys[count] != 0  # without a branch: the next key overwrites a 0
            if len(extras.starts):
                for extra in range(extras.starts[token], extras.starts[token + 1]):
                    keys[count] = extras.keys[extra]
                    if len(values):
                        values[count] = extras.values[extra]
                    count += 1
            starts[token + 1] = count


class TrainingSet(NamedTuple):
    """Tagged sentences as flat arrays: the features and the true tag of each token."""

    # Keys at first, and feature numbers after ``SequenceLearner.numbered``. After the features of the last
    # token comes one for each column of ``vectors``, which all tokens share.
    features: Array
    values: Array  # one for each feature, or empty if all values are 1
    starts: Array  # token t has features[starts[t]:starts[t + 1]]
    bounds: Array  # sentence n has the tokens from bounds[n] to bounds[n + 1]
    true_tags: Array  # the number of each token's tag, or UNKNOWN_TAG
    vectors: Array  # a row for each token, or no columns

    @classmethod
    def of(
        cls, template_table: Array, views: Array, ends: Array, extras: ExtraFeatures, true_tags: Array
    ) -> "TrainingSet":
        """Apply the templates to every token, and return the features that they give, with the true tags.

        ``views`` has a row of hashes for each token, and ``ends`` says where each sentence ends.
        """
        bounds = np.unique(np.r_[0, ends])  # an empty sentence is left out
        vector_width = extras.vectors.shape[1]
        most_features = len(views) * len(template_table) + len(extras.keys) + vector_width
        keys = np.empty(most_features + 1, np.uint64)
        values = np.ones(len(keys), np.float32) if len(extras.values) else NO_VALUES
        starts = np.zeros(len(views) + 1, np.int64)
        _list_features(template_table, views, bounds, extras, keys, values, starts)

        feature_count = starts[-1] + vector_width
        keys[starts[-1] : feature_count] = 1 + np.arange(vector_width)
        return cls(keys[:feature_count], values, starts, bounds, true_tags, extras.vectors)

    @property
    def sentence_count(self) -> int:
        return len(self.bounds) - 1
