"""Finding a sentence's best sequence of tags: first-order Viterbi, over all tags or over a beam of the best.

``transitions[a + 1, b + 1]`` is the score of tag b directly after tag a. Row 0 stands for the start of the
sentence, and column 0 for its end.
"""

from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import part
from rosenblatt.engine.lanes import LANES, larger, load, splat, store

Array = np.ndarray

FORBIDDEN = np.float32(-1e9)  # the score of a transition that the entity scheme rules out
LARGEST_MARGIN = 1e4  # stands for certainty, as when no other tag is allowed
_LOWEST = np.float32(-3e38)  # about the lowest float32, with which a search for a maximum starts
_MOST_EXACT_TAGS = 64  # Viterbi's time grows with the square of the tags, so with more a beam is used
_BEAM_WIDTH = 12


class Lattice(NamedTuple):
    """The state of Viterbi's search: arrays with a row for each token, and a column for each tag kept."""

    tags: Array  # filled only for a beam: see ``_tag_in``
    path_scores: Array  # the score of the best path that ends in this tag at this token
    tag_scores: Array  # the score of the tag itself at this token


def empty_lattice(token_count: int, tag_count: int) -> Lattice:
    """Allocate the arrays of Viterbi's search, for sentences of up to ``token_count`` tokens."""
    beam_width = tag_count if tag_count <= _MOST_EXACT_TAGS else _BEAM_WIDTH
    shape = (token_count, beam_width)
    return Lattice(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape, np.float32))


def padded(tag_count: int) -> int:
    """Return the number of tags, rounded up to fill whole SIMD vectors."""
    return (tag_count + LANES - 1) // LANES * LANES


@part
def _higher(left: np.float32, right: np.float32) -> np.float32:
    """Return the higher of two scores. It is one instruction, since unlike ``max`` it has no case for NaN."""
    return left if left > right else right


@part
def _tag_in(lattice: Lattice, token: int, slot: int, tag_count: int) -> int:
    """Return the tag that a slot holds at a token. Without a beam, a slot's number is its tag."""
    if lattice.tags.shape[1] == tag_count:
        return slot
    return lattice.tags[uintp(token), uintp(slot)]


@part
def _keep_best_tags(path_scores: Array, tag_count: int, beam_tags: Array, token: int) -> None:
    """Fill the row ``beam_tags[token]`` with the tags that have the highest path scores, best first."""
    beam_width = beam_tags.shape[1]
    worst_kept = _LOWEST
    for tag in range(tag_count):  # an insertion sort that drops what falls off the end
        if tag < beam_width or path_scores[tag] > worst_kept:
            last_slot = min(tag, beam_width - 1)
            slot = last_slot
            while slot > 0 and path_scores[beam_tags[token, slot - 1]] < path_scores[tag]:
                beam_tags[token, slot] = beam_tags[token, slot - 1]
                slot -= 1
            beam_tags[token, slot] = tag
            worst_kept = path_scores[beam_tags[token, last_slot]]


@part
def advance(
    transitions: Array, lattice: Lattice, token: int, is_last: bool, tag_scores: Array, path_scores: Array
) -> None:
    """Take one step of Viterbi: fill the lattice's row for a token, given that token's score for each tag.

    ``token`` counts from the start of the sentence. ``path_scores`` is a buffer as long as ``tag_scores``.
    """
    tag_count = len(transitions) - 1
    beam_width = lattice.tags.shape[1]

    # Find the best path into each tag, for LANES tags at a time.
    for tag in range(0, tag_count, LANES):
        if token == 0:
            best = load(transitions, 1 + tag, tag_count - tag)
        else:
            best = splat(_LOWEST)
            for slot in range(beam_width):
                row_start = (_tag_in(lattice, token - 1, slot, tag_count) + 1) * (tag_count + 1)
                step = load(transitions, row_start + 1 + tag, tag_count - tag)
                best = larger(best, splat(lattice.path_scores[uintp(token - 1), slot]) + step)
        store(path_scores, tag, LANES, best + load(tag_scores, tag, LANES))
    if is_last:
        for tag in range(tag_count):
            path_scores[tag] += transitions[tag + 1, 0]
            tag_scores[tag] += transitions[tag + 1, 0]

    # Subtracting the peak keeps a long sentence from losing precision.
    if beam_width == tag_count:
        peak = _LOWEST
        for tag in range(tag_count):
            peak = _higher(peak, path_scores[tag])
        for tag in range(0, tag_count, LANES):
            place = token * tag_count + tag
            store(lattice.path_scores, place, tag_count - tag, load(path_scores, tag, LANES) + splat(-peak))
            store(lattice.tag_scores, place, tag_count - tag, load(tag_scores, tag, LANES))
    else:
        _keep_best_tags(path_scores, tag_count, lattice.tags, token)
        peak = path_scores[lattice.tags[token, 0]]
        for slot in range(beam_width):
            lattice.path_scores[token, slot] = path_scores[lattice.tags[token, slot]] - peak
            lattice.tag_scores[token, slot] = tag_scores[lattice.tags[token, slot]]


@part
def trace_back(transitions: Array, lattice: Lattice, path: Array) -> None:
    """Write a sentence's best sequence of tags into ``path``, going backwards through a filled lattice."""
    tag_count = len(transitions) - 1
    for token in range(len(path) - 1, -1, -1):
        is_last = token + 1 == len(path)
        next_column = 0 if is_last else path[token + 1] + 1
        best_score = _LOWEST
        best_tag = _tag_in(lattice, token, 0, tag_count)
        for slot in range(lattice.tags.shape[1]):
            tag = _tag_in(lattice, token, slot, tag_count)
            score = lattice.path_scores[uintp(token), slot]
            if not is_last:  # the last token's scores already include the transition to the end
                score += transitions[uintp(tag + 1), uintp(next_column)]
            best_tag = tag if score > best_score else best_tag
            best_score = _higher(best_score, score)
        path[token] = best_tag


@part
def find_margins(transposed: Array, lattice: Lattice, path: Array, margins: Array, rest: Array) -> None:
    """Write, for each token, by how much the best ``path`` beats the best path with another tag there.

    This is Viterbi run backwards over a filled lattice, whose ``tag_scores`` it overwrites. ``transposed`` is
    the transposed matrix of transitions. ``rest`` is a buffer with a place for each tag.
    """
    tags, path_scores, tag_scores = lattice
    tag_count = len(transposed) - 1
    beam_width = tags.shape[1]
    for token in range(len(path) - 1, -1, -1):
        # For each tag at this token, find the best score of the rest of the sentence.
        for tag in range(0, tag_count, LANES):
            if token + 1 == len(path):
                best = splat(np.float32(0))
            else:
                best = splat(_LOWEST)
                for slot in range(beam_width):
                    row_start = (_tag_in(lattice, token + 1, slot, tag_count) + 1) * (tag_count + 1)
                    step = load(transposed, row_start + 1 + tag, tag_count - tag)
                    best = larger(best, step + splat(tag_scores[token + 1, slot]))
            store(rest, tag, LANES, best)

        winner = _LOWEST
        runner_up = _LOWEST
        for slot in range(beam_width):
            tag = _tag_in(lattice, token, slot, tag_count)
            whole_score = path_scores[token, slot] + rest[tag]
            if tag == path[token]:
                winner = whole_score
            else:
                runner_up = max(runner_up, whole_score)
        margins[token] = min(winner - max(runner_up, FORBIDDEN), LARGEST_MARGIN)

        # From now on, this row scores the sentence from this token to its end.
        for slot in range(beam_width):
            tag_scores[token, slot] += rest[_tag_in(lattice, token, slot, tag_count)] - winner
