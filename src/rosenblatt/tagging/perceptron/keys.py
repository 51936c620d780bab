"""The 64-bit key that identifies a feature, which is what one template sees at one token.

The top 8 bits are the template's number. The template's views share the other 56 bits equally, and each
puts the low bits of its hash there, so that ``inspect`` can name a key again.
"""

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import part
from rosenblatt.tagging.features.templates import (
    FIRST_OFFSET_AT,
    FIRST_VIEW_AT,
    HASH_BITS,
    NUMBER_AT,
    VIEW_COUNT_AT,
)

Array = np.ndarray

# The hash of any view outside the sentence. A view that a token lacks, such as a long suffix, has the hash 0.
BEFORE_SENTENCE = 1
AFTER_SENTENCE = 2


@part
def view_at(views: Array, token: int, start: int, end: int, view: int) -> int:
    """Return the hash of one view of a token, or a marker if the token is outside the sentence [start, end).

    ``views`` has a row of hashes for each token, and a column for each view.
    """
    if token < start:
        return uint64(BEFORE_SENTENCE)
    if token >= end:
        return uint64(AFTER_SENTENCE)
    return views[token, view]


@part
def _bits_per_view(view_count: int) -> int:
    """Return how many of a key's 56 hash bits each view of a template gets. Dividing would be slower."""
    if view_count <= 1:
        return HASH_BITS
    if view_count == 2:
        return HASH_BITS // 2
    if view_count == 3:
        return HASH_BITS // 3
    return HASH_BITS // 4


@part
def feature_key(template_table: Array, template: int, views: Array, token: int, start: int, end: int) -> int:
    """Return the key of the feature that a template gives a token of the sentence [start, end).

    ``template`` is a row of ``template_table``, and ``views`` has a row of hashes for each token. Return 0
    if the template asks for a view that a token lacks, such as a suffix that is longer than the word.
    """
    view_count = template_table[template, VIEW_COUNT_AT]
    bits = uint64(_bits_per_view(view_count))
    mask = (uint64(1) << bits) - uint64(1)
    key = uint64(0)
    has_all_views = True
    for n in range(view_count):
        view = template_table[template, FIRST_VIEW_AT + 2 * n]
        offset = template_table[template, FIRST_OFFSET_AT + 2 * n]
        view_hash = view_at(views, token + offset, start, end, view)
        key = (key << bits) | (view_hash & mask)
        has_all_views &= view_hash != 0
    key |= uint64(template_table[template, NUMBER_AT]) << uint64(HASH_BITS)
    return key if has_all_views else uint64(0)
