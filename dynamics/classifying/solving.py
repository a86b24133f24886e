"""Solving positive definite systems, with the diagonal of the inverse that leave-one-out residuals need."""

from contextlib import suppress

import numpy as np

from .arrays import chunks

_SMALL_MATRIX, _BLOCK = 48, 192
_LARGEST_EXACT = 1_536
"""A larger matrix is factored in single precision, and the diagonal of its inverse is in part estimated."""
_PANEL, _PROBES = 768, 192
_REFINEMENTS, _PRECISE = 8, 5e-4
_LEAST_SINGLE = 1e-10


def _invert_factor(matrix: np.ndarray) -> None:
    """Overwrite a positive definite matrix with the inverse of its Cholesky factor, mostly by matrix products.

    The products are taken in blocks, so that those with the zeros above a diagonal can be left out.
    """
    if len(matrix) <= _SMALL_MATRIX:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return
    half = len(matrix) // 2
    first, below, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    columns, rows = list(chunks(len(first), _BLOCK)), list(chunks(len(second), _BLOCK))
    _invert_factor(first)
    _times_transpose(below, first)
    for part in rows:
        second[part, : part.stop] -= below[part] @ below[: part.stop].T
    _invert_factor(second)
    for part in columns:
        below[:, part] = below[:, part.start :] @ first[part.start :, part]
    for part in reversed(rows):
        below[part] = -second[part, : part.stop] @ below[: part.stop]
    matrix[:half, half:] = 0


def invert(matrix: np.ndarray) -> np.ndarray:
    """Return the inverse of a positive definite matrix, which is overwritten."""
    _invert_factor(matrix)
    return matrix.T @ matrix


def solve(matrix: np.ndarray, ridge: float, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (matrix + ridge I)⁻¹ targets, and the diagonal of that inverse."""
    if len(matrix) > _LARGEST_EXACT:
        with suppress(np.linalg.LinAlgError):
            return _solve_in_single(matrix, ridge, targets)
    factor = matrix.astype(float)
    factor[np.diag_indices_from(factor)] += ridge
    _invert_factor(factor)
    return factor.T @ (factor @ targets), _column_squares(factor)


def _solve_in_single(matrix: np.ndarray, ridge: float, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve in single precision, and then correct the solution by what it misses in double precision."""
    factor, solution, missed = _PanelFactor(matrix, ridge), np.zeros(targets.shape), targets
    for _ in range(_REFINEMENTS):
        solution += factor.solve(missed)
        reached = [matrix[part].astype(float) @ solution for part in chunks(len(matrix), _BLOCK)]
        missed = targets - np.concatenate(reached) - ridge * solution
        if np.abs(missed).max() <= _PRECISE:
            return solution, factor.inverse_diagonal()
    raise np.linalg.LinAlgError("Single precision is not enough for this matrix.")


class _PanelFactor:
    """The Cholesky factor L in panels of columns. Each holds its square on the diagonal inverted, and what is below."""

    def __init__(self, matrix: np.ndarray, ridge: float) -> None:
        self._panels: list[tuple[slice, np.ndarray, np.ndarray]] = []
        for own in chunks(len(matrix), _PANEL):
            # Products of fainter entries would be subnormal, and so slow.
            panel = np.maximum(matrix[own.start :, own], _LEAST_SINGLE, dtype=np.float32)
            square, below = np.split(panel, [panel.shape[1]])
            square[np.diag_indices_from(square)] += ridge
            for earlier, _, done in self._panels:
                beside, lower = np.split(done[own.start - earlier.stop :], [len(square)])
                square -= beside @ beside.T
                below -= lower @ beside.T
            _invert_factor(square)
            _times_transpose(below, square)
            self._panels.append((own, square, below))

    def solve(self, targets: np.ndarray) -> np.ndarray:
        solution = targets.astype(np.float32)
        for own, square, below in self._panels:
            solution[own] = square @ solution[own]
            solution[own.stop :] -= below @ solution[own]
        for own, square, below in reversed(self._panels):
            solution[own] = square.T @ (solution[own] - below.T @ solution[own.stop :])
        return solution

    def inverse_diagonal(self) -> np.ndarray:
        """Return the squared lengths of the columns of L⁻¹, at a tenth of the cost of computing that.

        A column's part in its panel's square is exact. The rest is measured along seeded random directions.
        """
        size = self._panels[-1][0].stop
        probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (size, _PROBES))
        diagonal = np.empty(size)
        for own, square, below in reversed(self._panels):
            beyond = square.T @ (below.T @ probes[own.stop :])
            diagonal[own] = _column_squares(square) + _column_squares(beyond.T) / _PROBES
            probes[own] = square.T @ probes[own] - beyond
        return diagonal


def _times_transpose(rows: np.ndarray, lower: np.ndarray) -> None:
    """Multiply rows in place by the transpose of a lower triangular matrix."""
    for part in reversed(list(chunks(len(lower), _BLOCK))):
        rows[:, part] = rows[:, : part.stop] @ lower[part, : part.stop].T


def _column_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", matrix, matrix)
