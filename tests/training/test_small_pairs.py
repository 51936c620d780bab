import numpy as np
import pytest

from rosenblatt import TableRegressor


@pytest.mark.parametrize("size, is_kept", [(0.008, False), (0.03, True)])
def test_a_real_pair_is_left_out_if_it_hardly_moves_the_score(size, is_kept):
    rng = np.random.default_rng(0)
    a, b = rng.choice([-1, 1], (2, 2000))
    y = (a + b) / 2**0.5 + size * a * b + rng.normal(0, 0.01, 2000)
    X = {"a": np.where(a > 0, "yes", "no"), "b": np.where(b > 0, "yes", "no")}
    assert ("a & b" in TableRegressor(terms="pairs").fit(X, y).term_names_) == is_kept
