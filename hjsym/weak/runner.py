"""Run the properties on a candidate."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any
from zlib import crc32

import numpy as np
from numpy.random import Generator

from hjsym.errors import InputError, unknown
from hjsym.numeric.exact import Typed, flag, read_seed, whole
from hjsym.problem import Problem
from hjsym.support.progress import progress
from hjsym.weak.consequences import CONSEQUENCES, Against, WithinLipschitzBound
from hjsym.weak.data import FLOAT_TOLERANCE, FORMULA_TOLERANCE, Candidate, Data, function_of, nonlinearity, read_size
from hjsym.weak.definition import CONDITIONS
from hjsym.weak.findings import PropertyResult, Report
from hjsym.weak.functions import Function, Hopf
from hjsym.weak.grid import Grid
from hjsym.weak.hunt import Terrain
from hjsym.weak.judge import judge
from hjsym.weak.laws import Scene
from hjsym.weak.lipschitz import judge_lipschitz
from hjsym.weak.nodes import NODE_CONDITIONS, GridTerrain, Tabulated
from hjsym.weak.typed_formula import TypedFormula

DEFINITION = ("lipschitz", *CONDITIONS)
LABELS = (*DEFINITION, *CONSEQUENCES)

DEFAULT_BOX = 2
MAX_EXAMPLES = 1_000_000


def check(
    problem: Data,
    candidate: Candidate | Grid | None = None,
    *,
    box: Typed | None = None,
    examples: int | None = None,
    seed: int = 0,
    tolerance: Typed | None = None,
    only: str | Iterable[str] | None = None,
    vectorized: bool = False,
) -> Report:
    """Test a candidate on [0, box] in t and each hᵢ against Definition 4.1 and its consequences, each alone.

    The candidate is a formula in t, h1, h2, …, a function f(t, h1, h2, …), a `Grid`, or by default the Hopf solution.
    `examples` is per property. `only` picks from `LABELS`; a label's result does not depend on the others.
    """
    options = {"box": box, "examples": examples, "seed": seed, "tolerance": tolerance}
    seed, given = read_seed(seed), None if tolerance is None else read_size(tolerance, "tolerance", 1e-30, 1)
    with np.errstate(all="ignore"):
        scene = _scene(problem, candidate, box, examples, seed, given, flag(vectorized, name="vectorized"))
        threshold = (given or FORMULA_TOLERANCE) if isinstance(scene.f, TypedFormula) else 0.0
        findings = []
        for label in progress(_labels(only, problem, candidate), "properties"):
            count = _count(examples, _affordable(label, scene))
            finding = _judge(label, scene, count, threshold, _stream(seed, label))
            rerun = _rerun(problem, candidate, options | {"only": label}, vectorized)
            findings.append(replace(finding, reproduce=rerun) if finding.witness else finding)
    return Report(tuple(findings))


def compare(
    problem: Data,
    lower: Candidate | None,
    upper: Candidate | None,
    *,
    box: Typed = DEFAULT_BOX,
    examples: int | None = None,
    seed: int = 0,
) -> PropertyResult:
    """Test lower ≤ upper on the box. By Remark 4.4 it holds for weak solutions that start in that order everywhere.

    Each of the two is a formula, a function, another problem for its Hopf solution, or None for that of `problem`.
    """
    with np.errstate(all="ignore"):
        scene = _scene(problem, lower, box, examples, read_seed(seed), None, False)
        other = _scene(problem, upper, box, examples, read_seed(seed), None, False)
        landmarks = np.hstack([scene.terrain.landmarks, other.terrain.landmarks])
        scene.terrain = replace(scene.terrain, landmarks=landmarks)
        law = Against(scene, other.f, "upper(t, h) ≥ lower(t, h)", is_equality=False)
        count = _count(examples, min(scene.f.examples, other.f.examples))
        return judge("comparison", [law], count, FORMULA_TOLERANCE, _stream(read_seed(seed), "comparison"))


def _count(examples: Typed | None, default: int) -> int:
    return default if examples is None else whole(examples, name="examples", most=MAX_EXAMPLES)


def _affordable(label: str, scene: Scene) -> int:
    """The default number of examples, which is less where they evaluate ψ, the solver, or many values at once."""
    most = scene.f.examples
    match label:
        case "initial":
            return min(most, scene.psi.examples, 20_000)
        case "comparison":
            return min(most, scene.psi.examples // 20)
        case "hopf":  # one value an example, where the solver's own properties average several
            return min(most, 8 * function_of(None, scene.data).examples, Hopf.examples)
        case "equation" | "semigroup" if scene.f.is_dear:
            return max(2, most // 4)
    return most


def _stream(seed: int, purpose: str) -> Generator:
    return np.random.default_rng([crc32(purpose.encode()), seed])


def _scene(
    data: Data, candidate: Any, box: Any, examples: Any, seed: int, tolerance: float | None, vectorized: bool
) -> Scene:
    size = nonlinearity(data).dimension + 1
    if isinstance(candidate, Grid):
        if len(candidate.axes) != size:
            raise InputError(f"the grid has {len(candidate.axes) - 1} axes of h; the problem needs {size - 1}")
        if box is not None:
            raise InputError("a grid is tested on its own nodes; leave out box")
        table, side = Tabulated(candidate, tolerance), max(axis[-1] for axis in candidate.axes)
        return Scene(data, table, GridTerrain(float(side) or 1.0, np.empty((size, 0)), 0, table))
    side = read_size(DEFAULT_BOX if box is None else box, "box")
    f: Function = function_of(candidate, data, tolerance or FLOAT_TOLERANCE, vectorized)
    random = _stream(seed, "survey")
    scene = Scene(data, f, Terrain.survey(f, size, side, min(_count(examples, f.examples), 20_000), random))
    points = np.hstack([scene.terrain.draw(random, 5_000)[0], scene.terrain.landmarks])
    for function, x in ((f, points), (scene.psi, points[1:])):
        if isinstance(function, TypedFormula):
            function.require_finite(x)
    return scene


def _labels(only: str | Iterable[str] | None, data: Data, candidate: Any) -> list[str]:
    available = LABELS if isinstance(data, Problem) else DEFINITION
    if only is None:
        return [label for label in available if label != "hopf" or candidate is not None]
    chosen = [only] if isinstance(only, str) or not isinstance(only, Iterable) else list(islice(only, 1000))
    for label in chosen:
        if not isinstance(label, str) or label not in LABELS:
            raise unknown("property", label, available)
        if label not in available:
            raise InputError(f"{label} needs a problem with a Hopf solution; choose from {', '.join(available)}")
    if not chosen:
        raise InputError(f"only is empty; choose from {', '.join(available)}")
    return [label for label in available if label in chosen]


def _judge(label: str, scene: Scene, examples: int, tolerance: float, random: Generator) -> PropertyResult:
    if label == "lipschitz":
        if isinstance(scene.f, Tabulated):
            note = f"finitely many values always are; steepest slope {max(scene.f.steepest):.3g}"
            return PropertyResult(label, "held", scene.f.grid.f.size, 0.0, note=note)
        if isinstance(scene.f, Hopf):  # its constant is known, and testing that needs no search for a jump
            law = WithinLipschitzBound(Scene(scene.f.problem, scene.f, scene.terrain))
            return judge(label, [law], examples, tolerance, random)
        return judge_lipschitz(scene, examples, tolerance, random)
    conditions = NODE_CONDITIONS if isinstance(scene.f, Tabulated) else CONDITIONS
    return judge(label, (conditions | CONSEQUENCES)[label](scene), examples, tolerance, random)


def _rerun(data: Data, candidate: Any, options: dict[str, Any], vectorized: bool) -> str:
    """A command where everything can be typed, and otherwise a line of Python."""
    options = {name: value for name, value in options.items() if value is not None}
    record, typed = data.record(), candidate.source if isinstance(candidate, Grid) else candidate
    if (candidate is None or isinstance(typed, str)) and not record.get("psi", "").startswith("<"):
        words = [word for prior in record.pop("priors", ()) for word in ("--prior", prior)]
        if set(record.get("weights", ())) == {"1"}:
            del record["weights"]
        for name, value in (record | {"candidate": typed} | options).items():
            if value is not None:
                words += [f"--{name}", *(value if isinstance(value, list) else [str(value)])]
        return shlex.join(["hjsym", "properties", *words])
    name = repr(candidate) if isinstance(candidate, Problem | str) else getattr(candidate, "__name__", "candidate")
    keywords = [f"{key}={value!r}" for key, value in options.items()] + ["vectorized=True"] * vectorized
    return f"weak.check({data!r}, {name if name != '<lambda>' else 'candidate'}, {', '.join(keywords)})"
