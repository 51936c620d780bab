"""How many folds judge a choice, with a case on either side of each threshold."""

import numpy as np
import pytest

from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.validation_folds import cross_fitting_folds, validation_folds


def two_classes(rows):
    return np.arange(rows) % 2


@pytest.mark.parametrize(("rows", "folds"), [(19, 0), (20, 4), (1499, 4), (1500, 1)])
def test_few_rows_get_no_fold_and_many_rows_get_one(rows, folds):
    assert len(validation_folds(Splitter(0), two_classes(rows))) == folds


@pytest.mark.parametrize(("rows", "folds"), [(19, 0), (664, 4), (668, 3), (996, 3), (1000, 2), (1500, 1)])
def test_costly_fits_use_only_the_folds_that_test_500_rows(rows, folds):
    assert len(validation_folds(Splitter(0), two_classes(rows), costly=True)) == folds


def test_folds_by_time_test_rows_after_those_that_they_learn():
    folds = validation_folds(Splitter(0, times=np.arange(2000)), two_classes(2000))
    assert len(folds) > 1
    assert all(np.flatnonzero(fold.trained).max() < np.flatnonzero(fold.tested).min() for fold in folds)
    assert folds[-1].tested[-1]


def test_rows_of_one_group_have_no_folds():
    assert validation_folds(Splitter(0, groups=np.zeros(100)), two_classes(100), costly=True) == []


@pytest.mark.parametrize("rows", [6, 2000])
def test_cross_fitting_tests_every_row_once(rows):
    folds = cross_fitting_folds(Splitter(0), two_classes(rows))
    assert len(folds) == 5
    assert (sum(fold.tested for fold in folds) == 1).all()
