"""The parameters of a tagger, which the class ``Tagger`` documents."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rosenblatt import rule
from rosenblatt.tagging.features import lexicon_file, templates
from rosenblatt.tagging.features.lexicon import Lexicon


class TaggerSettings(NamedTuple):
    """The parameters of ``Tagger``, as the caller gave them."""

    max_iter: int = 15
    templates: Sequence[str] | None = None
    random_state: int = 0
    verbose: bool = False
    lexicon: str | os.PathLike | Mapping[str, str] | None = None
    vectors: str | os.PathLike | None = None

    def check(self) -> None:
        """Raise ValueError unless ``max_iter`` and ``random_state`` are whole numbers in range."""
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("random_state", self.random_state, 0)

    def read_lexicon(self) -> Lexicon | None:
        """Return the lexicon from the file or dict that these settings give, or None if they give none."""
        if self.lexicon is None:
            return None
        if isinstance(self.lexicon, str | os.PathLike):
            return Lexicon(lexicon_file.read(self.lexicon))
        return Lexicon(self.lexicon)

    def initial_templates(self, default: Sequence[str], has_lexicon: bool) -> list[str]:
        """Return a new tagger's templates: the caller's or else ``default``, plus those for any lexicon."""
        chosen = default if self.templates is None else self.templates
        templates.parse(chosen)  # refuses malformed ones
        if has_lexicon:
            return templates.with_lexicon(chosen)
        if templates.use_lexicon(chosen):
            raise ValueError("A template looks at the lexicon, but there is none.")
        return list(chosen)
