"""Models that exercise each feature of the declaration, and the prover in one call."""

from hjsym import Model
from hjsym.calculus.prover import Outside, Prover
from hjsym.reading import read_claims


def declare(signals, *channels, **rest):
    rows = [dict(zip(("observes", "snr", "noise"), channel, strict=True)) for channel in channels]
    return Model.declare(signals=signals, channels=rows, **rest)


def assuming(*assumptions):
    return Model.declare(**{**Model.load().declaration, "assume": list(assumptions)})


MODELS = {
    **{name: Model.load(name) for name in ("nonsymmetric", "symmetric", "tensor3")},
    "scalar": declare({"x": 1}, ("x", "s", "Z")),
    "glass": declare({"x": "N"}, ("x*x", "beta^2/(2*N)", "J"), scale="N", planted=False, assume=["x[i]^2 = 1"]),
    "adaptive": declare({"x": "N"}, ("x*x", "(1 - t)*lambda/N", "W"), ("x", "r(t)", "U"), scale="N"),
    "path": declare({"x": "N"}, ("x*x", "gamma*S/N", "W"), ("x", "r(1 - S) + q(S, I)", "U"), functions=["r"]),
    "rank two": declare(
        {"x1": "N", "x2": "N", "y1": "N", "y2": "N"},
        ("x1*y1 + x2*y2", "2*t/N", "W"),
        ("x1", "2*h1", "U"),
        ("x2", "2*h2", "V"),
        scale="N",
    ),
    "twice": declare({"x": "m"}, ("x", "a*b", "U"), ("a*x", "b^2", "V"), ("x*x", "a/m", "W"), scale="m"),
    "chained": declare(
        {"x": "m", "y": "n"}, ("x*y", "t/N", "W"), ("x", "h", "U"), sizes={"m": "alpha*n", "N": "m + n"}, scale="N"
    ),
    "sphere": assuming("|x|^2 = m", "E[Y] = 0"),
    "bounded": assuming("|x| <= 1", "t <= 1"),
    "column": assuming("m = 1"),
}


def proves(text, model="nonsymmetric", real=("u",)):
    model = MODELS.get(model, model)
    (claim,) = read_claims(text, model, real)
    try:
        return Prover(model, real).proves(claim)
    except Outside:
        return False
