import numpy as np
from scipy.sparse import csr_array

from gist.numerics.vectors import normalize_sparse_rows


def test_normalize_sparse_rows_keeps_zero_rows_and_input():
    matrix = csr_array(([3.0, -4.0, 0.0], [0, 1, 0], [0, 2, 2, 3]), (3, 2))  # the last row stores a zero
    np.testing.assert_allclose(normalize_sparse_rows(matrix).toarray(), [[0.6, -0.8], [0, 0], [0, 0]])
    assert matrix.data.tolist() == [3, -4, 0]
