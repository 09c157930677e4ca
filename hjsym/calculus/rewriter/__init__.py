"""The rewriter chooses the rules that bring a formula to its normal form. Nothing here is trusted."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Until its last callers import from hjsym.calculus.prover."""
    if name not in ("Kernel", "Outside"):
        raise AttributeError(name)
    from hjsym.calculus import prover

    return prover.Prover if name == "Kernel" else prover.Outside
