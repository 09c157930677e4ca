"""Finishing touches to a list of thresholds, which every solver needs."""

from collections.abc import Iterable

from hjsym.numeric.balls import precision
from hjsym.solvers.protocol import Event, Events

_GUARD_BITS = 64


def merged(events: Iterable[Event]) -> list[Event]:
    """One of each group of events of a kind that cannot be told apart, as where a symmetry mirrors a fold."""
    kept: list[Event] = []
    for event in events:
        for index, old in enumerate(kept):
            if (old.kind, old.order, old.side) == (event.kind, event.order, event.side) and old.t.overlaps(event.t):
                with precision(max(old.t.bits(), event.t.bits()) + _GUARD_BITS):
                    kept[index] = old._replace(t=old.t.union(event.t), is_proved=old.is_proved and event.is_proved)
                break
        else:
            kept.append(event)
    return kept


def sides_at(events: Events, event: Event) -> Event:
    """`event` with the maximiser of `events` on both its sides: that of a transition at its time, if there is one."""
    same = [each for each in events.found if each.kind == "transition" and each.t.overlaps(event.t)]
    if not same:
        z = events.maximiser(event.t)
        return event._replace(below=z, above=z)
    first, last = min(same, key=lambda each: each.t.mid()), max(same, key=lambda each: each.t.mid())
    return event._replace(below=first.below, above=last.above)


def with_overlaps(events: Events) -> Events:
    """Give the spinodals and the instabilities their overlaps, which the transitions have already."""
    found = [event if event.kind == "transition" else sides_at(events, event) for event in events.found]
    return events._replace(found=found)
