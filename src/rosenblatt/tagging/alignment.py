"""Scoring raw text's tokens, sentences and tags by where they stand, as the CoNLL 2018 shared task does."""

from collections.abc import Iterable, Sequence
from typing import Any

from rosenblatt.engine.counts import shares
from rosenblatt.tagging import spans


class Units:
    """Places count the characters that are not white space. A token of several words matches no tag."""

    def __init__(self) -> None:
        self.found: dict[str, set] = {name: set() for name in ("tokens", "sentences", "tags", "entities")}
        self.unjudged: set[tuple[int, int]] = set()
        self._end = 0

    def add(
        self, tokens: Iterable[str], sizes: Iterable[int], tags: Sequence[Any], scheme: str | None
    ) -> None:
        first, words = self._end, list[tuple[int, int]]()
        for token, size in zip(tokens, sizes):
            place = self._end, self._end + len("".join(token.split()))
            self.found["tokens"].add(place)
            for tag in tags[len(words) : len(words) + size]:
                if tag is None:
                    self.unjudged.add(place)
                else:
                    self.found["tags"].add((place, tag if size == 1 else len(words)))
                words.append(place)
            self._end = place[1]
        self.found["sentences"].add((first, self._end))
        for span in spans.spans(tags, scheme):
            self.found["entities"].add((words[span.start][0], words[span.end - 1][1], span.kind))


def scores(gold: Units, predicted: Units, entities: bool) -> dict[str, Any]:
    result = {}
    for name, true in gold.found.items():
        found = predicted.found[name]
        if name == "tags":
            found = {(place, tag) for place, tag in found if place not in gold.unjudged}
        if entities or name != "entities":
            counts = {"right": len(true & found), "predicted": len(found), "gold": len(true)}
            result[name] = {**shares(*counts.values()), **counts}
    return result
