"""The classical rank tests that suit a study's numbers of problems and configurations."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tuner.analysis import many_problems, pairing, significance
from tuner.analysis.arrays import Floats, Ints
from tuner.analysis.influence import run_losses
from tuner.analysis.many_problems import Statistic
from tuner.analysis.overall import cell_losses, cell_ranks
from tuner.analysis.ranking import Ranking

# Among more configurations, adjusted tests of all pairs have no power left and fill pages.
MOST_PAIRED_OVER_PROBLEMS = 50
MOST_PAIRED_ON_ONE_PROBLEM = 12


class PairTest(NamedTuple):
    first: int  # configurations; this one is ahead in `Comparison.configurations`
    second: int
    p_value: float  # two-sided and Holm-adjusted
    a12: float  # the chance that a run of the first beats one of the second on the same problem
    record: tuple[int, int, int]  # the problems that the first wins, ties and loses


@dataclass(frozen=True)
class RankTests:
    configurations: Ints  # best first
    problems: int
    incomplete: Ints  # problems left out because some configuration was not run on them
    mean_ranks: Floats  # in the order of `configurations`
    tests: dict[str, Statistic]  # that all are alike, by name; the last one decides
    critical_difference: float | None  # Nemenyi's
    pair_test: str
    test_pairs: Callable[[], list[PairTest]]
    ranking: Ranking

    @cached_property
    def pairs(self) -> list[PairTest]:
        """They take longer than all the rest, so they are tested only when asked for."""
        return self.test_pairs()

    def groups(self, first: int) -> list[tuple[int, int]]:
        """Among the first so many, the stretches that the verdict's own test cannot tell apart."""
        members, k = self.configurations[:first].tolist(), len(self.configurations)
        apart, ranking = np.zeros((len(members),) * 2, bool), self.ranking
        for (i, a), (j, b) in combinations(enumerate(members), 2):
            if ranking.winner in (a, b):
                apart[i, j] = not ranking.contender[[a, b]].all()
            else:
                apart[i, j] = ranking.beats(a, b, math.comb(k, 2))
        return many_problems.stretches(apart)


def compare_configurations(ranking: Ranking) -> RankTests | None:
    """None where there is nothing to compare, or too much for a single problem."""
    sample, members = ranking.sample, ranking.tried
    cells = sample.cell_table[:, members]
    complete = (cells >= 0).all(axis=1)
    if len(members) < 2 or not complete.any() or ranking.winner is None:
        return None
    if complete.sum() > 1:
        return _over_problems(ranking, cells[complete], sample.started[~complete])
    (row,) = cells[complete]
    if len(members) > MOST_PAIRED_ON_ONE_PROBLEM or sample.runs[row].min() < 2:
        return None
    return _on_one_problem(ranking, row, sample.started[~complete])


def _over_problems(ranking: Ranking, cells: Ints, incomplete: Ints) -> RankTests:
    ranks = cell_ranks(ranking.sample, ranking.measure)[cells]
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    cells, ranks, (problems, k) = cells[:, order], ranks[:, order], cells.shape
    tests, difference = {}, None
    if k > 2:
        tests["Friedman"] = many_problems.friedman(ranks, correct_ties=False)
        tests["Friedman, corrected for ties"] = many_problems.friedman(ranks, correct_ties=True)
        tests["Iman-Davenport"] = many_problems.iman_davenport(ranks)
        level = ranking.sample.settings.significance
        difference = many_problems.critical_difference(problems, k, level)

    def pairs() -> list[PairTest]:
        if k > MOST_PAIRED_OVER_PROBLEMS:
            return []
        columns = combinations(_cell_losses(ranking)[cells].T, 2)
        return _pairs(
            ranking, cells, ranks, [many_problems.wilcoxon(*it).p_value for it in columns]
        )

    members, name = ranking.sample.cell_configuration[cells[0]], "Wilcoxon's signed-rank test"
    return RankTests(
        members, problems, incomplete, ranks.mean(axis=0), tests, difference, name, pairs, ranking
    )


def _on_one_problem(ranking: Ranking, row: Ints, incomplete: Ints) -> RankTests:
    losses = _failures_last(run_losses(ranking))
    groups = [losses[ranking.sample.rows(cell)] for cell in row]
    level = ranking.sample.settings.significance / math.comb(len(row), 2)
    overall, of_all = "Kruskal-Wallis", significance.kruskal_wallis
    name, of_two = "the Mann-Whitney U test", significance.mann_whitney
    if pairing.is_paired(ranking.sample, row, level):
        overall, of_all = "Friedman", pairing.friedman
        name, of_two = "Wilcoxon's signed-rank test within repetitions", pairing.signed_rank
    tests = {overall: Statistic(np.nan, of_all(groups))} if len(groups) > 2 else {}
    p_values = [of_two(*pair)[1] for pair in combinations(groups, 2)]
    ranks = many_problems.rank_rows(_cell_losses(ranking)[row[None]])
    pairs = partial(_pairs, ranking, row[None], ranks, p_values)
    members = ranking.sample.cell_configuration[row]
    return RankTests(members, 1, incomplete, ranks[0], tests, None, name, pairs, ranking)


def _pairs(ranking: Ranking, cells: Ints, ranks: Floats, p_values: list[float]) -> list[PairTest]:
    sample, losses = ranking.sample, _failures_last(run_losses(ranking))
    runs = ([losses[sample.rows(cell)] for cell in row] for row in cells)
    effects = np.mean([many_problems.vargha_delaney(groups) for groups in runs], axis=0)
    members, adjusted = sample.cell_configuration[cells[0]], significance.holm(np.array(p_values))
    pairs = []
    for (i, j), p_value in zip(
        combinations(range(len(members)), 2), adjusted.tolist(), strict=True
    ):
        outcomes = np.sign(ranks[:, i] - ranks[:, j]).astype(np.int64) + 1
        wins, ties, defeats = np.bincount(outcomes, minlength=3).tolist()
        record = (wins, ties, defeats)
        pairs.append(
            PairTest(int(members[i]), int(members[j]), p_value, float(effects[i, j]), record)
        )
    return pairs


def _cell_losses(ranking: Ranking) -> Floats:
    """Each cell's score, lower being better. An unreliable cell is as bad as a failure."""
    losses = cell_losses(ranking.sample, ranking.measure).value
    return _failures_last(np.where(ranking.cell_reliable, losses, np.nan))


def _failures_last(losses: Floats) -> Floats:
    return np.where(np.isnan(losses), np.inf, losses)
