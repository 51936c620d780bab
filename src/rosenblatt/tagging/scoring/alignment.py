"""Scoring the tokens, sentences and tags of raw text by their positions, as the CoNLL 2018 task does."""

from collections.abc import Iterable, Sequence

from rosenblatt.tagging import spans
from rosenblatt.tagging.scoring.evaluation import overlap_scores


class Positions:
    """Where a text's tokens, sentences, tags and entities stand, in characters other than white space."""

    def __init__(self) -> None:
        self.units: dict[str, set] = {name: set() for name in ("tokens", "sentences", "tags", "entities")}
        self.untagged: set[tuple[int, int]] = set()
        self._end = 0

    def add_sentence(
        self, tokens: Iterable[str], sizes: Iterable[int], tags: Sequence[str | None], scheme: str | None
    ) -> None:
        """``sizes`` counts each token's words. The tags of a token of several words never match."""
        first = self._end
        words = list[tuple[int, int]]()
        for token, size in zip(tokens, sizes):
            place = self._end, self._end + len("".join(token.split()))
            self.units["tokens"].add(place)
            for tag in tags[len(words) : len(words) + size]:
                if tag is None:
                    self.untagged.add(place)
                else:
                    self.units["tags"].add((place, tag if size == 1 else len(words)))
                words.append(place)
            self._end = place[1]
        self.units["sentences"].add((first, self._end))
        for span in spans.spans(tags, scheme):
            self.units["entities"].add((words[span.start][0], words[span.end - 1][1], span.kind))


def scores(gold: Positions, predicted: Positions, with_entities: bool) -> dict[str, dict]:
    """Return the precision, recall and F1 of each kind of unit."""
    judged_tags = {(place, tag) for place, tag in predicted.units["tags"] if place not in gold.untagged}
    found = {**predicted.units, "tags": judged_tags}
    names = [name for name in found if with_entities or name != "entities"]
    return {name: overlap_scores(gold.units[name], found[name]) for name in names}
