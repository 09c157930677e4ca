"""What a rigorous search for the Hopf maximum hands back."""

from typing import NamedTuple

from flint import arb


class Region(NamedTuple):
    """A box of z ≥ 0, and the box of the y = h + t∇H(z) that go with it."""

    z: tuple[arb, ...]
    y: tuple[arb, ...]


class Maximum(NamedTuple):
    """`value` holds f(t, h), and every maximiser z of z·h − ψ*(z) + t H(z) lies in one of the `regions`."""

    value: arb
    regions: tuple[Region, ...]
