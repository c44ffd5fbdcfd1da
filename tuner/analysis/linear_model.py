"""A least-squares model whose terms may overlap, as they do in a grid with holes."""

from collections.abc import Iterable, Mapping

import numpy as np

from tuner.analysis.arrays import Floats, Ints

Term = tuple[int, ...]  # the positions of one factor or of two

NEGLIGIBLE = 1e-9


class LinearModel:
    """Each term is a block of columns, with a row an observation. A constant is implied."""

    def __init__(self, blocks: Mapping[Term, Floats]) -> None:
        self._design = np.hstack(list(blocks.values()))
        self._design -= self._design.mean(axis=0)
        self._gram = self._design.T @ self._design
        widths = [block.shape[1] for block in blocks.values()]
        positions = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
        self._columns = dict(zip(blocks, positions, strict=True))
        self._factorisations: dict[tuple[Term, ...], tuple[Floats, Floats]] = {}

    def residuals(self, y: Floats) -> tuple[Floats, Floats]:
        """What the whole model leaves of `y`, and one minus each observation's leverage."""
        root, _ = self._factorise(tuple(self._columns))
        basis = self._design @ root
        slack = 1 - 1 / len(y) - np.sum(basis**2, axis=1)
        return y - y.mean() - basis @ (y @ basis), np.maximum(slack, 0)

    def own_directions(self, term: Term, among: Iterable[Term]) -> Floats:
        """An orthonormal basis of what `term` can fit and the others `among` the terms cannot.

        With G = X'X, the vector X G⁺ c has the inner products c with the columns of X. So it is
        orthogonal to the other terms if c is zero outside the term and lies in the range of G.
        """
        terms = tuple(among)
        columns = self._positions(terms)
        root, null_space = self._factorise(terms)
        own = np.isin(columns, self._columns[term])
        aliasing, directions = np.linalg.eigh(null_space[own] @ null_space[own].T)
        estimable = directions[:, aliasing < NEGLIGIBLE]
        weights = np.zeros((len(self._gram), estimable.shape[1]))
        weights[columns] = root @ (root[own].T @ estimable)
        lengths, axes = np.linalg.eigh(weights.T @ self._gram @ weights)
        basis: Floats = self._design @ (weights @ (axes / np.sqrt(lengths)))
        return basis

    def _positions(self, terms: Iterable[Term]) -> Ints:
        return np.concatenate([self._columns[term] for term in terms])

    def _factorise(self, terms: tuple[Term, ...]) -> tuple[Floats, Floats]:
        """R such that R R' = G⁺, and the null space of G, for the columns of these terms."""
        if terms not in self._factorisations:
            columns = self._positions(terms)
            values, vectors = np.linalg.eigh(self._gram[np.ix_(columns, columns)])
            kept = values > NEGLIGIBLE * values.max()
            self._factorisations[terms] = vectors[:, kept] / values[kept] ** 0.5, vectors[:, ~kept]
        return self._factorisations[terms]
