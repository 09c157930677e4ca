"""The one switch for every float64 shortcut on the way to a certified result.

With HJSYM_FLOAT_SHORTCUTS=0 in the environment no bound comes from float64, so that `certified` rests on ball
arithmetic alone. Floats may still propose where to look, since balls decide.
"""

import os


def float_shortcuts() -> bool:
    """Whether a bound that was computed in float64, with its rounding analysed, may be used."""
    return os.environ.get("HJSYM_FLOAT_SHORTCUTS") != "0"
