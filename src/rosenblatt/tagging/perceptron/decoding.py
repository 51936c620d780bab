"""Finding a sentence's best sequence of tags: first-order Viterbi, over all tags or over a beam of the best.

``transitions[a + 1, b + 1]`` is the score of tag b directly after tag a. Row 0 stands for the start of the
sentence, and column 0 for its end.
"""

from typing import NamedTuple

import numpy as np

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

    tags: Array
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
                row_start = (lattice.tags[token - 1, slot] + 1) * (tag_count + 1)
                step = load(transitions, row_start + 1 + tag, tag_count - tag)
                best = larger(best, splat(lattice.path_scores[token - 1, slot]) + step)
        store(path_scores, tag, LANES, best + load(tag_scores, tag, LANES))
    if is_last:
        for tag in range(tag_count):
            path_scores[tag] += transitions[tag + 1, 0]
            tag_scores[tag] += transitions[tag + 1, 0]

    if beam_width == tag_count:
        peak = _LOWEST
        for tag in range(tag_count):
            lattice.tags[token, tag] = tag
            peak = max(peak, path_scores[tag])
    else:
        _keep_best_tags(path_scores, tag_count, lattice.tags, token)
        peak = path_scores[lattice.tags[token, 0]]

    # Subtracting the peak keeps a long sentence from losing precision.
    for slot in range(beam_width):
        lattice.path_scores[token, slot] = path_scores[lattice.tags[token, slot]] - peak
        lattice.tag_scores[token, slot] = tag_scores[lattice.tags[token, slot]]


@part
def trace_back(transitions: Array, lattice: Lattice, path: Array) -> None:
    """Write a sentence's best sequence of tags into ``path``, going backwards through a filled lattice."""
    for token in range(len(path) - 1, -1, -1):
        is_last = token + 1 == len(path)
        next_column = 0 if is_last else path[token + 1] + 1
        best_score = _LOWEST
        best_tag = lattice.tags[token, 0]
        for slot in range(lattice.tags.shape[1]):
            tag = lattice.tags[token, slot]
            score = lattice.path_scores[token, slot]
            if not is_last:  # the last token's scores already include the transition to the end
                score += transitions[tag + 1, next_column]
            best_tag = tag if score > best_score else best_tag
            best_score = max(best_score, score)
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
                    row_start = (tags[token + 1, slot] + 1) * (tag_count + 1)
                    step = load(transposed, row_start + 1 + tag, tag_count - tag)
                    best = larger(best, step + splat(tag_scores[token + 1, slot]))
            store(rest, tag, LANES, best)

        winner = _LOWEST
        runner_up = _LOWEST
        for slot in range(beam_width):
            whole_score = path_scores[token, slot] + rest[tags[token, slot]]
            if tags[token, slot] == path[token]:
                winner = whole_score
            else:
                runner_up = max(runner_up, whole_score)
        margins[token] = min(winner - max(runner_up, FORBIDDEN), LARGEST_MARGIN)

        # From now on, this row scores the sentence from this token to its end.
        for slot in range(beam_width):
            tag_scores[token, slot] += rest[tags[token, slot]] - winner
