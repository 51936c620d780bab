"""The tables of a classifier's scores by class: precision and recall, and which classes it confuses."""

from collections import Counter

from rosenblatt.display.document import Document, Grid, percent
from rosenblatt.wording.words import Words

MATRIX_CLASSES = 20  # with more, the commonest confusions are listed in place of a matrix
LISTED_CLASSES = 50
_LISTED_CONFUSIONS = 10
_LISTED_WORST = 10
_LONGEST_WORD = 18  # characters. A longer one would have to be broken in a table on a phone


def has_long_words(rows: list[list[str]]) -> bool:
    """Return True if a cell has a word that is too long for a table's column on a phone."""
    words = (word for row in rows for cell in row for word in cell.split())
    return any(len(word) > _LONGEST_WORD for word in words)


def class_table(
    classes: list[dict], say: Words, what: str = "class", count: str = "rows", most: int = LISTED_CLASSES
) -> Document:
    """Return a table of each class's precision, recall, F1 and size, for up to the ``most`` commonest.

    ``what`` names the first heading, and ``count`` is the key of an entry's size. The tagger gives others.
    """
    shown = classes
    if len(classes) > most:
        shown = sorted(classes, key=lambda entry: -entry[count])[:most]
    header = [say(f"head_{what}"), say("precision"), say("recall"), "F1", say(f"head_{count}")]
    rows = [
        [
            entry["label"],
            percent(entry["precision"]),
            percent(entry["recall"]),
            percent(entry["f1"]),
            f"{entry[count]:,}",
        ]
        for entry in shown
    ]
    document: Document = [Grid(header, rows, wide=has_long_words(rows))]
    if len(shown) < len(classes):
        document.append(say("rarer_left_out", len(classes) - len(shown)))
    return document


def worst_first(classes: list[dict]) -> list[dict]:
    """Return the entries of the classes that have scored rows, by rising F1, and then by falling size."""
    scored = [entry for entry in classes if entry["rows"]]
    return sorted(scored, key=lambda entry: (entry["f1"], -entry["rows"]))


def worst_table(facts: dict, say: Words) -> Document:
    """Return a table of the few classes with the lowest F1, under a line that says how many are shown."""
    worst = worst_first(facts["classes"])[:_LISTED_WORST]
    sentence = "worst_classes" if len(worst) < len(facts["classes"]) else "worst_first"
    return [say(sentence, len(worst), len(facts["classes"])), *class_table(worst, say)]


def _confusion_matrix(names: list[str], matrix: list[list[int]], say: Words) -> Grid:
    """Return the counts of true against predicted classes, shaded by their share of the true class."""
    shades = {}
    for true, counts in enumerate(matrix):
        for predicted, count in enumerate(counts):
            if count:
                share = count / sum(counts)
                shades[true, predicted + 1] = share if true == predicted else -share
    rows = [[name, *(f"{count:,}" for count in counts)] for name, counts in zip(names, matrix)]
    return Grid([say("true_by_predicted"), *names], rows, shades=shades)


def _commonest_confusions(names: list[str], matrix: list[list[int]], say: Words) -> Document:
    """Return a list of the commonest pairs of a true and a wrongly predicted class, if there are any."""
    confusions: Counter[tuple[int, int]] = Counter()
    for true, counts in enumerate(matrix):
        for predicted, count in enumerate(counts):
            if count and true != predicted:
                confusions[true, predicted] = count
    if not confusions:
        return []
    rows = [
        [names[true], names[predicted], f"{count:,}"]
        for (true, predicted), count in confusions.most_common(_LISTED_CONFUSIONS)
    ]
    sentence = "commonest_confusions" if len(rows) < len(confusions) else "all_confusions"
    header = [say("head_true"), say("head_predicted"), say("head_rows")]
    return [
        say(sentence, len(rows), len(confusions)),
        Grid(header, rows, left=(0, 1), wide=has_long_words(rows)),
    ]


def confusion(facts: dict, say: Words, most: int = MATRIX_CLASSES) -> Document:
    """Return the confusion matrix or, with more than ``most`` classes, a list of the commonest confusions."""
    names = [entry["label"] for entry in facts["classes"]]
    matrix = facts["confusion"]
    if matrix is None:
        return []
    if len(names) <= most:
        return [_confusion_matrix(names, matrix, say)]
    return _commonest_confusions(names, matrix, say)
