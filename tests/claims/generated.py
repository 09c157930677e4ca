"""Random models, expressions in them, and systems that they allow. Hypothesis supplies the choices."""

from hjsym import Model
from hjsym.claims.candidates import LEVELS, Candidates
from hjsym.evaluator.allowed import Admission
from hjsym.evaluator.array_arithmetic import Balls
from hjsym.model.shapes import shape
from hjsym.syntax.tree import Name

LAYOUTS = [
    ({"x": "m"}, ["x", "x*x", "x*x*x", "2*x"]),
    ({"x": "m", "y": "n"}, ["x*y", "x", "y", "y*x", "x*x"]),
    ({"x": "m", "y": "m"}, ["x*y + y*x", "x - y", "x*x + y*y", "x*y", "y", "x + h*y"]),
]
SNRS = ["2*t/m", "h", "t^2", "t*h", "r(t)", "1/(1 + t)", "t + h"]
ASSUMPTIONS = [[], [], [], ["|x|^2 = m"], ["m = 1"], ["x[i]^2 = 1"], ["m = 1", "x^2 = 1"], ["|x|^2 <= m"]]
PLANTED_ASSUMPTIONS = [["E[X] = 0"], ["E[|X|^2] = m"], ["E[X] = 0", "|x|^2 = m"]]


def some_model(random):
    signals, observed = random.choice(LAYOUTS)
    planted = random.choice([True, True, False])
    channels = [{"observes": random.choice(observed), "snr": random.choice(SNRS), "noise": noise} for noise in "WU"]
    channels[0]["snr"] += " + h*t" * any("h*y" in channel["observes"] for channel in channels)
    assumptions = random.choice(ASSUMPTIONS + PLANTED_ASSUMPTIONS * planted)
    scale = random.choice(["m", "1", "m*(1 + t)"])
    return Model.declare(signals=signals, channels=channels, planted=planted, assume=assumptions, scale=scale)


class Writer:
    """Well-shaped expressions as text, with a bound on the noise and the derivatives in each."""

    def __init__(self, random, model):
        self.random, self.model, self.spare = random, model, 3

    def pick(self, options):
        return self.random.choice(list(options))

    def afford(self, cost):
        self.spare -= cost
        return self.spare >= 0

    def vector(self, size):
        signal = self.pick(name for name, other in self.model.signals.items() if other == size)
        options = [signal, signal + "'", signal + "''", f"<{signal}>", f"({signal} - <{signal}>)", f"(E<{signal}>)"]
        return self.pick(options + [signal.upper()] * 2 * self.model.planted)

    def leaf(self):
        kind, size = self.pick(["overlap"] * 4 + ["noise"] * 3 + ["entries", "energy", "scalar"]), self.size()
        if kind == "noise" and self.afford(1):
            noise = self.pick(["W", "U"])
            slots = shape(Name(noise), self.model)
            if len(slots) == 2 and slots[0] == slots[1] and self.pick([True, False, False]):
                return f"sum({noise}[k, k], k)"
            return f"({noise}.({'*'.join(map(self.vector, slots))}))"
        if kind == "entries":
            return f"sum({'*'.join(self.vector(size) + '[i]' for _ in range(self.pick([1, 3])))}, i)"
        if kind == "energy" and self.afford(1):
            return self.pick(["H", "H'", "F", "Fbar"])
        if kind == "scalar":
            return self.pick([*self.model.parameters, "m", "3", f"sqrt({self.model.parameters[0]})"])
        return f"({self.vector(size)}.{self.vector(size)})"

    def size(self):
        return self.pick(self.model.signals.values())

    def scalar(self, depth):
        kind = self.pick(["product", "product", "sum", "bracket", "bracket", "mean", "diff", "norm"]) if depth else ""
        if kind == "product":
            return f"{self.scalar(depth - 1)}*{self.scalar(depth - 1)}"
        if kind == "sum":
            return f"({self.scalar(depth - 1)} - 2*{self.scalar(depth - 1)})"
        if kind in ("bracket", "mean"):
            return self.pick(["<{}>"] if kind == "bracket" else ["E[{}]", "E<{}>"]).format(self.scalar(depth - 1))
        if kind == "diff" and self.afford(1):
            return f"diff({self.scalar(depth - 1)}, {self.pick(self.model.parameters)})"
        if kind == "norm":
            return f"abs(<{self.vector(self.size())}*{self.vector(self.size())}>)^2"
        return self.leaf()


def some_expression(random, model, depths=(1, 2, 3)):
    writer = Writer(random, model)
    return writer.pick(["E<{}>", "E<{}>", "E<{}>", "<{}>", "E[{}]", "{}"]).format(writer.scalar(writer.pick(depths)))


def some_system(random, comparison):
    """Two atoms, so that the quadrature has one dimension, and every parameter positive."""
    admission = Admission(comparison.model, Balls(float("inf")))
    candidates = Candidates(comparison, admission)
    candidates.random.seed(random.randrange(10**6))
    level = LEVELS[1]._replace(atoms=(2,), entries=LEVELS[1].entries[:-1], parameters=LEVELS[0].parameters)
    drawn = (candidates.drawn(level) for _ in range(60))
    return next((one for one in drawn if one and all(one.values.values()) and admission.allows(one)), None)
