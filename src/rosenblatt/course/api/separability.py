"""``separability`` and its result."""

from dataclasses import dataclass
from typing import Any

from rosenblatt import rule
from rosenblatt.course.separation import SeparabilityVerdict, judge
from rosenblatt.course.views import proofs
from rosenblatt.display.terminal import Screen
from rosenblatt.wording.words import Words


@dataclass(repr=False, eq=False)
class Separability(SeparabilityVerdict):
    """Whether a hyperplane separates the classes, with the evidence, as ``separability`` returns it.

    An attribute that does not apply to the verdict is None. Printing the result gives it in words.

    Attributes
    ----------
    separable : bool or None
        None if the classes come so close that rounding hides whether they touch.
    positive : object
        The class that counts as +1.
    weights : ndarray of shape (n_features,)
        The weights of a separating boundary. Together with the bias they have length 1.
    bias : float
        The bias of that boundary.
    radius : float
        R, the length of the longest row (x, 1).
    gamma : float
        γ, the smallest margin y·(w·x + b) of any row under that boundary.
    mistake_bound : float
        R²/γ², which no perceptron's count of updates from zero weights can exceed (Novikoff, 1962).
    maximal : bool
        Whether γ is proven to be the widest margin, to within 0.1%.
    updates : int
        The updates that the perceptron really makes, with the rows in order. They are counted on first use,
        up to a cap.
    converged : bool
        Whether the perceptron converged within that cap.
    witness : ndarray of shape (n_features,)
        If the classes are not separable, a point that lies in the convex hulls of both.
    rows : list of int
        The positions, from 0, of the rows that make up the witness.
    shares : list of float
        The share of each of ``rows``. Within either class, the shares add up to 1 and give the witness.
    classes : dict
        With more than two classes, maps each label to the verdict on that class against the rest.

    Examples
    --------
    >>> proof = separability([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> proof.separable, round(proof.mistake_bound, 2)
    (True, 10.63)
    """

    _lang: str | None = None

    def __repr__(self) -> str:
        return Screen().render(proofs.document(self, Words(self._lang), first_row=0)).rstrip()


def separability(X: Any, y: Any, *, positive: object = None, lang: str | None = None) -> Separability:
    """Prove that a hyperplane separates the classes, or that none does.

    The evidence is checked apart from the solver that found it.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers. A frame or a sparse matrix will do.
    y : array-like of shape (n_rows,)
        Each row's class. There must be at least two.
    positive : object, optional
        The class to set against the rest. Default: the later of two, or each of more in turn.
    lang : {"en", "ko"}, optional
        The language in which the result prints. Default: the locale's.

    Returns
    -------
    Separability
        The verdict as ``separable``, with a separating boundary or a point in both classes' convex hulls.

    Examples
    --------
    >>> xor = separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> xor.separable, xor.witness
    (False, array([0.5, 0.5]))
    """
    rule.check_choice("lang", lang or "en", rule.Language)
    result = Separability(**vars(judge(X, y, positive)), _lang=lang)
    if result.classes:
        result.classes = {label: Separability(**vars(verdict)) for label, verdict in result.classes.items()}
    return result
