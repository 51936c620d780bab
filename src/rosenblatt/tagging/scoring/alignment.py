"""Scoring the tokens, sentences and tags of raw text by their positions, as the CoNLL 2018 task does."""

from collections.abc import Iterable, Sequence

from rosenblatt.engine.counts import shares
from rosenblatt.tagging import spans

Extent = tuple[int, int]  # a start and an end, counted in characters other than white space


class TextPositions:
    """Where a text's tokens, sentences, tags and entities stand, so that two splits of it can be compared."""

    def __init__(self) -> None:
        self.tokens: set[Extent] = set()
        self.sentences: set[Extent] = set()
        self.tags: set[tuple[Extent, str | int]] = set()
        self.entities: set[tuple[int, int, str]] = set()  # start, end and kind
        self.untagged: set[Extent] = set()  # the tokens whose tag is not known
        self._end = 0

    def add_sentence(
        self,
        tokens: Iterable[str],
        word_counts: Iterable[int],
        tags: Sequence[str | None],
        strict_scheme: str | None,
    ) -> None:
        """Record the text's next sentence.

        ``word_counts`` says how many words each token has, and ``tags`` has a tag for each word. With a
        ``strict_scheme``, only entities that are well formed in that scheme are recorded.
        """
        sentence_start = self._end
        word_extents: list[Extent] = []
        for token, word_count in zip(tokens, word_counts):
            extent = (self._end, self._end + len("".join(token.split())))
            self.tokens.add(extent)
            first_word = len(word_extents)
            for tag in tags[first_word : first_word + word_count]:
                if tag is None:
                    self.untagged.add(extent)
                elif word_count == 1:
                    self.tags.add((extent, tag))
                else:  # the tagger never expands a token into words, so these get a number that no tag equals
                    self.tags.add((extent, len(word_extents)))
                word_extents.append(extent)
            self._end = extent[1]
        self.sentences.add((sentence_start, self._end))
        for span in spans.entities_in(tags, strict_scheme):
            start, _ = word_extents[span.start]
            _, end = word_extents[span.end - 1]
            self.entities.add((start, end, span.kind))


def _overlap_scores(true: set, predicted: set) -> dict[str, float | None]:
    """Return the precision, recall and F1 of a predicted set against the true one, and the counts used."""
    right = len(true & predicted)
    counts = {"right": right, "predicted": len(predicted), "gold": len(true)}
    return {**shares(right, len(predicted), len(true)), **counts}


def scores(true: TextPositions, predicted: TextPositions, with_entities: bool) -> dict[str, dict]:
    """Return the precision, recall and F1 of a text's tokens, sentences, tags and, if wanted, entities."""
    judged_tags = {(extent, tag) for extent, tag in predicted.tags if extent not in true.untagged}
    result = {
        "tokens": _overlap_scores(true.tokens, predicted.tokens),
        "sentences": _overlap_scores(true.sentences, predicted.sentences),
        "tags": _overlap_scores(true.tags, judged_tags),
    }
    if with_entities:
        result["entities"] = _overlap_scores(true.entities, predicted.entities)
    return result
