"""The one rule for the validation folds that judge a choice: of a penalty, of terms or of a learner.

A choice is judged on a sample of the training rows, which is cut into ``FOLDS`` folds. Each fold that is used
costs one fit of every candidate, so larger samples use fewer of them: see ``folds_to_fit``. The neurons apply
the rule to arrays, and ``training.validation_folds`` applies it to rows that may have groups or times.
"""

FOLDS = 4
SAMPLE_ROWS = 50_000  # the largest sample
_FEWEST_ROWS = 20  # with fewer, chance would decide, so the default is taken without a comparison
_ONE_FOLD_ROWS = 1_500  # from here on, a single fold tests enough rows


def folds_to_fit(rows: int) -> int:
    """Return how many of the ``FOLDS`` validation folds are fitted, for a sample of ``rows`` rows."""
    if rows < _FEWEST_ROWS:
        return 0
    if rows >= _ONE_FOLD_ROWS:
        return 1
    return FOLDS
