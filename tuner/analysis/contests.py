"""Which test compares the scores: by problem, by repetition, or of independent runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuner.analysis import selection
from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, places
from tuner.analysis.measure import Measure
from tuner.analysis.overall import Overall, cell_losses, loss_table, run_ranks
from tuner.analysis.pairing import PairedScores
from tuner.analysis.sample import Sample
from tuner.analysis.skew import capped_means


@dataclass(frozen=True)
class Contests:
    """Tests of the scores alone. `Ranking` adds what failures and the other view have to say."""

    sample: Sample
    measure: Measure
    scores: Overall

    def unbeaten(self, members: Ints, significance: float) -> Bools:
        """The contender rule among some configurations, over all problems."""
        if self.scores.paired:
            table = loss_table(self.sample, self.scores, members)
            return selection.paired_contenders(table, significance)
        loss, floors = self.scores.loss.take(members), []
        if self.scores.kind == "value":  # a configuration has one cell
            cells = np.searchsorted(self.sample.cell_configuration, members)
            floors = [floor.take(cells) for floor in self._floors]
        paired = self.paired(members, significance)
        kept = _contenders(loss, paired, significance, floors, self._is_logarithmic)
        if self.scores.kind == "rank" and len(members):
            # The ranks of the runs may only bear out the order of the scores.
            place = places(self.scores.score[members])
            kept |= place <= place[loss.value.argmin()]
        return kept

    def unbeaten_cells(self, cells: Ints, significance: float) -> Bools:
        """The same among some cells of one problem."""
        floors = [floor.take(cells) for floor in self._floors]
        paired = self._pair(cells[None], self._run_losses, self.cell_loss, significance)
        return _contenders(self.cell_loss.take(cells), paired, significance, floors)

    def is_better(self, first: int, second: int, significance: float) -> bool:
        pair, loss = np.array([first, second]), self.scores.loss
        if first == second or self.unbeaten(pair, significance)[1]:
            return False
        if self.scores.paired or self.paired(pair, significance):
            return True
        return selection.stands_out(loss, first, second, significance, self._is_logarithmic)

    def paired(self, members: Ints, significance: float) -> PairedScores | None:
        """The scores of some configurations, if their runs are to be paired by repetition."""
        if self._run_losses is None:
            return None
        losses = self._run_ranks if self.scores.kind == "rank" else self._run_losses
        cells = self.sample.cell_table[:, members]
        return self._pair(cells, losses, self.scores.cell_loss, significance)

    def _pair(
        self, cells: Ints, losses: Floats | None, scores: Estimate, significance: float
    ) -> PairedScores | None:
        """None if there are too few pairs, where the unpaired test is stronger."""
        found = None if losses is None else PairedScores.of(self.sample, cells, losses, scores)
        return found if found and found.are_enough(found.losses.shape[1], significance) else None

    @cached_property
    def cell_loss(self) -> Estimate:
        """Each cell's loss in the measure's units, or its logarithm for a cost of a success."""
        if self.measure.per_cell and self.scores.kind != "rank":
            return self.scores.cell_loss
        return cell_losses(self.sample, self.measure)

    @property
    def _is_logarithmic(self) -> bool:
        return self.measure.overall == "geometric" and self.scores.kind != "rank"

    @cached_property
    def _run_losses(self) -> Floats | None:
        """Each run's charged loss, if runs can be paired; otherwise None."""
        can_pair = self.sample.paired and self.measure.per_run
        return self.measure.charged_losses(self.sample) if can_pair else None

    @cached_property
    def _run_ranks(self) -> Floats:
        return run_ranks(self.sample, self.measure.losses(self.sample))

    @cached_property
    def _floors(self) -> list[Estimate]:
        if self.measure.per_cell:
            return []
        sample = self.sample
        return capped_means(sample.cell, self.measure.charged_losses(sample), sample.cells)


def _contenders(
    loss: Estimate,
    paired: PairedScores | None,
    significance: float,
    floors: list[Estimate],
    relative: bool = False,
) -> Bools:
    """No t-test can drop one whose worst runs dwarf the rest, so its floors apply either way."""
    kept = selection.contenders(loss, significance, floors, relative)
    if not paired:
        return kept
    is_skewed = np.any([np.isfinite(floor.value) for floor in floors], axis=0)
    return np.asarray(paired.contenders(significance) & (kept | ~is_skewed))
