"""Tagging with finished weights, which are frozen into the form that tags quickest.

Two things make it quick. Most templates look at a single word, so the sum of their weights is worked out once
for each word and offset, and then cached from call to call. And tokens are scored in blocks, whose lookups
are all queued before any is carried out, so that their waits for memory overlap.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import bound, kernel, part
from rosenblatt.engine.lanes import LANES, load, splat, store
from rosenblatt.tagging.features import hashing, templates
from rosenblatt.tagging.features.batches import NO_EXTRAS, ExtraFeatures, TokenBatch
from rosenblatt.tagging.perceptron import decoding
from rosenblatt.tagging.perceptron.index import look_up, prefetch_key, table_of
from rosenblatt.tagging.perceptron.keys import feature_key, view_at
from rosenblatt.tagging.perceptron.pool import FeatureWeights, add_scores, frozen_pool_of, prefetch_weights

Array = np.ndarray
NO_MARGINS = np.zeros(0, np.float32)  # tells a decoder that no margins are wanted

_BLOCK_TOKENS = 32
# The rows of scores: one for each token of a block, then a buffer for Viterbi, then the cached sums.
_VITERBI_ROW = _BLOCK_TOKENS
_FIRST_CACHED_ROW = _BLOCK_TOKENS + 1
_CACHED_FLOATS = 2**19  # 2 MB of cached sums, for each thread that tags
_GROUP_STRIDE = 0x9E3779B1  # a large odd number, which gives a word another cache slot for each offset
_TWO_THREADS_FROM = 5_000  # tokens. For fewer, starting a thread costs more than it saves
_KEPT_WORKSPACES = 4
_KEPT_LATTICE_TOKENS = 256  # a longer sentence gets a lattice of its own, which is freed afterwards
_LARGEST_WEIGHT = 6e4  # about the largest 16-bit float


class _FrozenArrays(NamedTuple):
    """A frozen tagger as the arrays that the tagging kernel reads."""

    template_table: Array
    groups: Array  # (offset, first template, stop) for each group of templates that look at one word
    handle_table: Array  # a hash table from a feature's key to its handle in ``floats``
    floats: Array  # the pool of weights
    transitions: Array
    transposed: Array  # the transitions, transposed


class _TaggingBuffers(NamedTuple):
    """The working arrays of the tagging kernel, which cannot allocate any itself."""

    rows: Array  # each has a score for every tag
    group_rows: Array  # for each token of the block and each group of templates, the row with their sum
    queue: Array  # flat pairs of (a feature's key, the row that its weights are added to)
    cache: Array  # flat pairs of (the hash of a word and a group, the row with their sum)
    cached_count: Array  # a single number: how many rows hold cached sums


@part
def _buffers_in(rows: Array, integers: Array, model: _FrozenArrays) -> _TaggingBuffers:
    """Cut the kernel's integer buffers from one array, since each argument adds to the time of a call."""
    queue_start = _BLOCK_TOKENS * len(model.groups)
    cache_start = queue_start + 2 * _BLOCK_TOKENS * len(model.template_table)
    group_rows = integers[:queue_start]
    return _TaggingBuffers(
        rows, group_rows, integers[queue_start:cache_start], integers[cache_start:-1], integers[-1:]
    )


@part
def _queue_lookups(
    model: _FrozenArrays, first: int, stop: int, place: tuple, buffers: _TaggingBuffers, row: int, queued: int
) -> int:
    """Clear a row of scores, and queue the lookups that will fill it. Return the queue's new length.

    The lookups are for one token's features from the templates [first, stop). ``place`` identifies the token
    as (views, token, sentence start, sentence end). ``queued`` is the queue's length so far.
    """
    width = buffers.rows.shape[1]
    for tag in range(0, width, LANES):
        store(buffers.rows, row * width + tag, LANES, splat(np.float32(0)))
    for template in range(first, stop):
        key = feature_key(model.template_table, template, *place)
        prefetch_key(model.handle_table, key)
        buffers.queue[uintp(2 * queued)] = key
        buffers.queue[uintp(2 * queued + 1)] = row
        queued += key != 0  # without a branch: the next pair overwrites one that has no key
    return queued


@part
def _run_lookups(model: _FrozenArrays, buffers: _TaggingBuffers, queued: int) -> None:
    """Look up each queued feature, and add its weights to the row of scores that it was queued for."""
    queue = buffers.queue
    # First replace the keys with handles, and drop the features that the model has no weights for.
    known = 0
    for n in range(queued):
        handle = look_up(model.handle_table, uint64(queue[2 * n]))
        row = queue[2 * n + 1]
        prefetch_weights(model.floats, handle)
        queue[uintp(2 * known)] = handle
        queue[uintp(2 * known + 1)] = row
        known += handle != 0  # without a branch
    for n in range(known):
        handle = queue[2 * n]
        row = queue[2 * n + 1]
        add_scores(model.floats, handle, np.float32(1), buffers.rows[uintp(row)])


@part
def _score_block(
    model: _FrozenArrays, views: Array, block_start: int, block_size: int, start: int, end: int,
    buffers: _TaggingBuffers, free_row: int,
) -> int:  # fmt: skip
    """Sum the templates' weights for a block of tokens in the sentence [start, end).

    Row n of the buffers gets the sum of the templates that look at several words, for the block's token n.
    Each group of one-word templates is summed into a cached row, which ``buffers.group_rows`` points to.
    ``free_row`` is the first cached row that is unused. Return the first that is unused afterwards.
    """
    groups = model.groups
    cache = buffers.cache
    if free_row + block_size * len(groups) > len(buffers.rows):  # the cache is full, so it starts afresh
        cache[:] = 0
        free_row = _FIRST_CACHED_ROW
    queued = 0
    for n in range(block_size):
        token = block_start + n
        place = (views, token, start, end)
        stop = 0
        for group in range(len(groups)):
            offset = groups[group, 0]
            first = groups[group, 1]
            stop = groups[group, 2]
            word_hash = np.int64(view_at(views, token + offset, start, end, templates.WORD))
            cache_key = word_hash + group * _GROUP_STRIDE
            key_slot = uintp((2 * cache_key) & (len(cache) - 1))
            row_slot = key_slot + uintp(1)
            if cache[key_slot] != cache_key or cache[row_slot] == 0:
                queued = _queue_lookups(model, first, stop, place, buffers, free_row, queued)
                cache[key_slot] = cache_key
                cache[row_slot] = free_row
                free_row += 1
            buffers.group_rows[n * len(groups) + group] = cache[row_slot]
        # The templates that look at several words come after the last group.
        queued = _queue_lookups(model, stop, len(model.template_table), place, buffers, n, queued)
    _run_lookups(model, buffers, queued)
    return free_row


@part
def _finish_scores(
    model: _FrozenArrays, extras: ExtraFeatures, buffers: _TaggingBuffers, row: int, token: int
) -> None:
    """Add the cached one-word sums, the caller's features and the word vector to a token's row of scores.

    ``row`` is the token's position in its block, and ``token`` its position in the whole batch.
    """
    scores = buffers.rows[row]
    width = buffers.rows.shape[1]
    group_count = len(model.groups)
    for tag in range(0, width, LANES):
        total = load(scores, tag, LANES)
        for group in range(group_count):
            cached_row = buffers.group_rows[row * group_count + group]
            total = total + load(buffers.rows, cached_row * width + tag, LANES)
        store(scores, tag, LANES, total)
    if len(extras.starts):
        for extra in range(extras.starts[token], extras.starts[token + 1]):
            value = extras.values[extra] if len(extras.values) else np.float32(1)
            handle = look_up(model.handle_table, extras.keys[extra])
            add_scores(model.floats, handle, value, scores)
    for column in range(extras.vectors.shape[1]):
        handle = look_up(model.handle_table, uint64(column + 1))
        add_scores(model.floats, handle, extras.vectors[token, column], scores)


@kernel
def _tag_sentences(
    model: _FrozenArrays, views: Array, start: int, ends: Array, extras: ExtraFeatures,
    lattice: decoding.Lattice, rows: Array, integers: Array, path: Array, margins: Array,
) -> None:  # fmt: skip
    """Write the best tag of each token into ``path``, and its margin into ``margins`` unless that is empty.

    The first sentence begins at the token ``start``, and ``ends`` says where each sentence ends.
    ``lattice``, ``rows`` and ``integers`` are a ``_Workspace``'s.
    """
    buffers = _buffers_in(rows, integers, model)
    viterbi_row = rows[_VITERBI_ROW]
    free_row = _FIRST_CACHED_ROW + buffers.cached_count[0]
    for end in ends:
        for block_start in range(start, end, _BLOCK_TOKENS):
            block_size = min(_BLOCK_TOKENS, end - block_start)
            free_row = _score_block(model, views, block_start, block_size, start, end, buffers, free_row)
            for token in range(block_start, block_start + block_size):
                row = token - block_start
                _finish_scores(model, extras, buffers, row, token)
                is_last = token == end - 1
                decoding.advance(model.transitions, lattice, token - start, is_last, rows[row], viterbi_row)
        decoding.trace_back(model.transitions, lattice, path[start:end])
        if len(margins):
            decoding.find_margins(model.transposed, lattice, path[start:end], margins[start:end], viterbi_row)
        start = end
    buffers.cached_count[0] = free_row - _FIRST_CACHED_ROW


def _as_float16(weights: Array) -> Array:
    return weights.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT).astype(np.float16)


class _Workspace:
    """One thread's working space. Its cache of sums stays true for as long as the model's weights do."""

    def __init__(self, model: _FrozenArrays) -> None:
        self._tag_count = len(model.transitions) - 1
        width = decoding.padded(self._tag_count)
        group_count = len(model.groups)
        cached_rows = max(_BLOCK_TOKENS * group_count, _CACHED_FLOATS // width)
        cache_slots = 2 ** cached_rows.bit_length()
        block_integers = _BLOCK_TOKENS * (group_count + 2 * len(model.template_table))
        self.rows = np.empty((_FIRST_CACHED_ROW + cached_rows, width), np.float32)
        self.integers = np.zeros(block_integers + 2 * cache_slots + 1, np.int64)
        self.kernel: Callable | None = None  # the tagging kernel, bound to the types of a plain sentence
        self._lattice = decoding.empty_lattice(_KEPT_LATTICE_TOKENS, self._tag_count)

    def lattice_for(self, token_count: int) -> decoding.Lattice:
        """Return a lattice with room for a sentence of ``token_count`` tokens."""
        if token_count <= _KEPT_LATTICE_TOKENS:
            return self._lattice
        return decoding.empty_lattice(token_count, self._tag_count)


class _IdleWorkspaces(list[_Workspace]):
    """The workspaces that no thread is using. A copy or a pickle has none."""

    def keep(self, space: _Workspace) -> None:
        if len(self) < _KEPT_WORKSPACES:
            self.append(space)

    def __reduce__(self) -> tuple:
        return _IdleWorkspaces, ()


class FrozenDecoder:
    """Finds the best tags with weights that no longer change, so that threads can share it.

    The weights are rounded to 16 bits, as in a compact model file, which therefore tags as the full one does.
    ``allowed`` is True for each transition that may be predicted.
    """

    margin_scale = 10.0  # a tag's confidence is sigmoid(margin / margin_scale)

    def __init__(
        self, template_table: Array, weights: FeatureWeights, transitions: Array, allowed: Array
    ) -> None:
        rounded = replace(weights, weights=_as_float16(weights.weights))
        self.weights = rounded.where(rounded.weights != 0)
        self.transitions = _as_float16(transitions)
        handles, floats = frozen_pool_of(self.weights, len(transitions) - 1)
        constrained = np.where(allowed, self.transitions.astype(np.float32), decoding.FORBIDDEN)
        self._arrays = _FrozenArrays(
            template_table=template_table,
            groups=templates.one_word_groups(template_table),
            handle_table=table_of(self.weights.keys, handles),
            floats=floats,
            transitions=constrained,
            transposed=constrained.T.copy(),
        )
        self._idle = _IdleWorkspaces()

    def decode(self, batch: TokenBatch, margins: Array = NO_MARGINS, views: Array | None = None) -> Array:
        """Return the number of the best tag for each token of the batch.

        ``margins``, if given, is filled with how far each token's tag beats any other. ``views``, if given,
        has a row of hashes for each token, and is used in place of the batch's own.
        """
        if views is None:
            views = batch.views()
        path = np.empty(len(views), np.int32)
        # The cores are not counted, since loading the library that does so takes longer than a batch.
        if len(views) < _TWO_THREADS_FROM or len(batch.ends) == 1:
            self._tag(batch, views, 0, batch.ends, path, margins)
            return path

        half = max(1, int(np.searchsorted(batch.ends, len(views) // 2)))  # in sentences
        middle_token = int(batch.ends[half - 1])
        with ThreadPoolExecutor(1) as thread:
            second_half = thread.submit(
                self._tag, batch, views, middle_token, batch.ends[half:], path, margins
            )
            self._tag(batch, views, 0, batch.ends[:half], path, margins)
            second_half.result()
        return path

    def decode_sentence(self, tokens: list[str]) -> Array:
        """Return the number of the best tag for each word, for a tagger that looks only at spelling."""
        views = hashing.views_of(tokens)
        path = np.empty(len(tokens), np.int32)
        ends = np.array([len(tokens)], np.int64)
        space = self._take_workspace()
        lattice = space.lattice_for(len(tokens))
        arguments = (
            self._arrays,
            views,
            0,
            ends,
            NO_EXTRAS,
            lattice,
            space.rows,
            space.integers,
            path,
            NO_MARGINS,
        )
        if space.kernel is None:
            space.kernel = bound(_tag_sentences, *arguments)
        space.kernel(*arguments)
        self._idle.keep(space)
        return path

    def _take_workspace(self) -> _Workspace:
        """Return working space that no other thread has: one that an earlier call left, or else a new one."""
        try:
            return self._idle.pop()
        except IndexError:
            return _Workspace(self._arrays)

    def _tag(
        self, batch: TokenBatch, views: Array, start: int, ends: Array, path: Array, margins: Array
    ) -> None:
        """Tag the batch's sentences from the token ``start`` on, in this thread.

        ``ends`` says where each of those sentences ends. The results go into ``path`` and ``margins``.
        """
        space = self._take_workspace()
        lattice = space.lattice_for(batch.longest)
        _tag_sentences(
            self._arrays, views, start, ends, batch.extras, lattice, space.rows, space.integers, path, margins
        )
        self._idle.keep(space)
