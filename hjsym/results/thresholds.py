"""Every transition, spinodal and instability in t, enclosed. docs/bounds-curves.md says what is proved."""

from dataclasses import dataclass
from typing import Any

from hjsym.equation.equation import Equation
from hjsym.numeric.enclosure import Digits, Enclosure
from hjsym.numeric.exact import Typed, orthant_point, whole
from hjsym.solvers.choice import solver_for
from hjsym.solvers.protocol import Event

MAX_DIGITS = 1000


@dataclass(frozen=True)
class Threshold(Enclosure):
    """A time `t`, within `radius`. If `certified`, both that and its `kind` are proved.

    A "transition" has the `order` 1 if ∇f jumps and 2 if not. A "spinodal" has the `side` "lower" if a stable
    branch begins there as t grows, and "upper" if one ends. At the "instability", z = 0 stops being a local maximum.
    """

    kind: str
    order: int | None = None
    side: str | None = None

    @property
    def t(self) -> Digits:
        return self.value

    def record(self) -> dict[str, Any]:
        numbers = {"t": self.value_text, "radius": self.radius_text, "certified": self.certified}
        return {"kind": self.kind, "order": self.order, "side": self.side} | numbers

    @property
    def name(self) -> str:
        order = {1: "first-order", 2: "second-order", None: None}[self.order]
        return " ".join(filter(None, (self.side, order, self.kind)))

    def __repr__(self) -> str:
        return f"<{self.name} at t = {self}{'' if self.certified else ', not certified'}>"


class Thresholds(list[Threshold]):
    """Thresholds in increasing order of t. `complete` says that there is proved to be no other."""

    complete = True


def thresholds(equation: Equation, h: Any = None, *, digits: Typed = 15) -> Thresholds:
    """Every transition, spinodal and instability in t, to `digits` significant digits."""
    field, wanted = orthant_point(h, equation.dimension), whole(digits, name="digits", most=MAX_DIGITS)
    events = solver_for(equation).thresholds(field, wanted)
    # The balls can tell apart two times that print alike.
    found = Thresholds(_rounded(event, wanted) for event in sorted(events.found, key=lambda event: event.t.mid()))
    found.complete = events.is_complete and all(threshold.certified for threshold in found)
    return found


def _rounded(event: Event, digits: int) -> Threshold:
    time = Enclosure.of(event.t, digits)
    is_certified = time.certified and event.is_proved
    return Threshold(time.value_text, time.radius_text, digits, is_certified, event.kind, event.order, event.side)
