"""Draws of the disorder as tasks. How a job is cut depends on the job alone, and so does every bit of its result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hjsym.errors import LimitError
from hjsym.finite.averages import Tally, dealt
from hjsym.finite.draws import Disorder
from hjsym.finite.ensemble import Ensemble
from hjsym.finite.observables import MOMENTS, NAMES, QUARTIC, RANDOM, jumps
from hjsym.finite.posterior import Posterior, largest
from hjsym.finite.spectrum import drawn, load_solver
from hjsym.numeric.arrays import Floats
from hjsym.support.tasks import Running, one_thread, run_tasks

MAX_SAMPLES = 100_000_000
MAX_KEPT = 30_000_000  # numbers, when every draw is kept
MAX_ENERGY = 1e9  # nats an entry; beyond it, rounding in the exponents decides between states
MAX_LOCAL_DAYS = 7

_TASK_SECONDS = 0.25
_MOST_TASKS = 2000
_CONTROLS = 34  # at most
_TAIL_ENTRIES = 50
# γ² of a quantity of each degree in the signal: what is usual, and about that of Z² or Z⁴ for a rare Gaussian Z.
_QUADRATIC_SKEW = (3, 8)
_QUARTIC_SKEW = (20, 120)
_FEW_ENTRIES = 10  # with fewer Gaussian entries in the whole sample, `unseen` takes over
_UNSEEN = 1.5  # with it, two standard errors cover the three events that a sample misses one time in twenty


class Draws(NamedTuple):
    """`values` has the axes (draw, point, quantity). `norms` has ‖W‖_op, |U| and |V| if the job asks for them."""

    values: Floats
    controls: Floats
    norms: Floats


@dataclass(frozen=True, eq=False)
class Job:
    """F alone, or with `moments` all of `NAMES`, at each row (t, h₁, h₂) of `points`.

    A job that is not `dense` has one t, so round priors can be drawn in diagonal form.
    """

    ensemble: Ensemble
    points: Floats
    samples: int
    seed: int
    moments: bool = False
    dense: bool = True
    norms: bool = False

    def __post_init__(self) -> None:
        require_moderate(self.ensemble, self.points)

    @cached_property
    def seconds(self) -> float:
        return self.samples * Posterior(self.ensemble).seconds(self.points, self.moments, self.dense)

    def require_room(self) -> None:
        """Refuse a job whose draws cannot all be made in full and kept."""
        Posterior(self.ensemble).require_dense()
        width = len(self.points) * (len(NAMES) if self.moments else 1) + _CONTROLS
        if self.samples * width > MAX_KEPT:
            remedy = f"ask for at most {MAX_KEPT // width:,} samples, or for fewer points"
            raise LimitError(f"{self.samples:,} samples at {len(self.points):,} points do not fit in memory; {remedy}")

    def batches(self, start: int, stop: int) -> Iterator[Draws]:
        ensemble, posterior = self.ensemble, Posterior(self.ensemble)
        if posterior.is_spectral and not (self.dense or ensemble.tied):
            snr = 2 * self.points[0, 0] / ensemble.scale
            for number in range(start, stop):
                draw = drawn(ensemble, snr, ensemble.generator(self.seed, number))
                yield self._draws(posterior.observe_diagonal(draw, self.points, self.moments)[None], draw.disorder(snr))
            return
        for disorder in ensemble.draws(self.seed, start, stop):
            yield self._draws(posterior.observe(disorder, self.points, self.moments), disorder)

    def _draws(self, values: Floats, disorder: Disorder) -> Draws:
        norms = np.empty((len(values), 0))
        if self.norms:
            _, _, W, U, V = disorder
            norms = np.stack([np.linalg.matrix_norm(W, ord=2), *(np.linalg.norm(side, axis=1) for side in (U, V))], 1)
        return Draws(values, self.ensemble.controls(disorder, bool(self.points[:, 1:].any())), norms)

    def unplanted(self, draws: Draws) -> Floats:
        """F at each point. Where the signal is plain to see, less H(X, Y) centred, which then holds its large part."""
        is_plain = self.ensemble.entry_energy(self.points) > 1 + self.ensemble.surprise
        return (
            draws.values[:, :, 0] - is_plain * self.ensemble.planted(draws.controls, self.points) / self.ensemble.scale
        )

    def stderr(self, scatter: Floats) -> Floats:
        """Standard errors, of which two cover the truth 95% of the time, from those that the scatter alone gives."""
        return np.hypot(scatter * self.widening(), self.unseen())

    def widening(self) -> Floats:
        """By how much to widen the scatter of F and of each of `MOMENTS`.

        A sample that misses the tail of a skewed law has both too low a mean and too low a scatter. By Edgeworth's
        expansion, a variance that is larger by about 3γ²/samples makes up for a skewness γ.
        """
        is_quartic = np.isin(("F", *MOMENTS) if self.moments else ("F",), QUARTIC)
        usual, gaussian = np.where(is_quartic[:, None], _QUARTIC_SKEW, _QUADRATIC_SKEW).T
        skew = usual / self.samples + gaussian / (self.samples * self.ensemble.gaussian_entries() + _FEW_ENTRIES)
        student = 1 + 1.25 / (self.samples - 1) + 4 / (self.samples - 1) ** 3  # his 97.7% point, over 2
        return np.asarray(student * np.sqrt(1 + 3 * skew))

    def unseen(self) -> Floats:
        """Errors that the scatter of the draws cannot show, for each point and each of F and `MOMENTS`.

        One is a draw of a kind that is too rare to have come up: it has a rare atom, or fools the posterior.
        The other is the error of the exact sum.
        """
        ensemble, energy = self.ensemble, self.ensemble.entry_energy(self.points)[:, None]
        nats = max(ensemble.revealed) + ensemble.surprise
        rare = [np.minimum(energy, nats) / ensemble.scale, np.minimum(energy, 1) * jumps(ensemble)]
        rounding = Posterior(ensemble).accuracy(energy) * np.concatenate([[1 / ensemble.scale], jumps(ensemble)])
        # A few entries from a rare Gaussian piece miss its tail, where a square is about five times the variance.
        tail = 1 + 4 / (1 + self.samples * ensemble.gaussian_entries(of_mixtures=True) / _TAIL_ENTRIES)
        errors: Floats = _UNSEEN * tail * np.hstack(rare) / self.samples + (energy > 0) * rounding
        return errors if self.moments else errors[:, :1]


def require_moderate(ensemble: Ensemble, points: Floats) -> None:
    if (energy := ensemble.entry_energy(points).max()) > MAX_ENERGY:
        rule = f"float64 sums allow {MAX_ENERGY:.0e} nats an entry, and this is {energy:.1e}"
        raise LimitError(f"t or h is too large for these priors: {rule}; lower them")


Task: TypeAlias = tuple[int, int, int]


def require_feasible(jobs: Sequence[Job], running: Running) -> None:
    """Refuse at once what `kept` could not finish."""
    for job in jobs:
        job.require_room()
    _require_time(jobs, running)


def kept(jobs: Sequence[Job], running: Running) -> list[Draws]:
    """Every draw of each job."""
    require_feasible(jobs, running)
    return [_joined(parts) for parts in _run(_draw, jobs, running)]


def tallied(jobs: Sequence[Job], running: Running) -> list[list[Tally]]:
    """The folds of jobs at one point each, compressed. Their values are F and, with `moments`, `MOMENTS`."""
    _require_time(jobs, running)
    return [[Tally.merged(fold) for fold in zip(*parts, strict=True)] for parts in _run(_tally, jobs, running)]


def _joined(parts: Sequence[Sequence[Floats]]) -> Draws:
    return Draws(*map(np.concatenate, zip(*parts, strict=True)))


def _draw(jobs: Sequence[Job], task: Task) -> Draws:
    number, start, stop = task
    with one_thread():
        return _joined(list(jobs[number].batches(start, stop)))


def _tally(jobs: Sequence[Job], task: Task) -> list[Tally]:
    load_solver(jobs[task[0]].ensemble)
    with one_thread():
        draws = _draw(jobs, task)
        values = np.hstack([jobs[task[0]].unplanted(draws), draws.values[:, 0, len(RANDOM) :]])
        return [fold.compressed() for fold in dealt(values, draws.controls, task[1])]


def _run(function: Callable[[Sequence[Job], Task], Any], jobs: Sequence[Job], running: Running) -> list[list[Any]]:
    seconds, tasks = sum(job.seconds for job in jobs), []
    for number, job in enumerate(jobs):
        size = ceil(job.samples / job.seconds * max(_TASK_SECONDS, seconds / _MOST_TASKS))
        tasks += [(number, start, min(start + size, job.samples)) for start in range(0, job.samples, size)]
    done = run_tasks(partial(function, list(jobs)), tasks, description="disorder", seconds=seconds, **running)
    results: list[list[Any]] = [[] for _ in jobs]
    for (number, _, _), result in zip(tasks, done, strict=True):
        results[number].append(result)
    return results


def _require_time(jobs: Sequence[Job], running: Running) -> None:
    most, job = MAX_LOCAL_DAYS * 86_400, max(jobs, key=lambda job: job.seconds)
    if job.seconds <= most or running.get("executor") or running.get("scheduler"):
        return
    remedies = [f"take at most {int(job.samples * most / job.seconds):,} samples"]
    if best := largest(job.ensemble, lambda smaller: replace(job, ensemble=smaller).seconds <= most):
        remedies.append(f"sizes up to m={best.m}, n={best.n}")
    size = f"{job.samples:,} samples at m={job.ensemble.m}, n={job.ensemble.n}"
    cost = f"about {job.seconds / 86_400:,.0f} days of CPU time, and a local run may take {MAX_LOCAL_DAYS}"
    raise LimitError(f"{size} cannot finish: they need {cost}; {', or '.join(remedies)}, or use a scheduler")
