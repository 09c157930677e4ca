"""Random Hamiltonians, and claims about them of which some are true and some are near misses."""

from hjsym import Model

# What a noise multiplies, as a template for a sum of products: {0} is the noise's entry or a second configuration's.
COUPLINGS = {
    "W": [
        "sum({0}*@[i]*@[j], i, j)",
        "sum({0}*@[i]*@[j], i<j)",
        "sum({0}*@[i]*@[j], i<=j)",
        "sum({0}*@[i]*@[j], i!=j)",
    ],
    "U": ["sum({0}*@[i], i)", "sum({0}*@[i], i<N)", "sum({0}*@[i]^2, i)", "sum({0}*@[i]*@[N], i<N)"],
    "z": ["{0}*@[N]", "{0}*@[1]", "{0}*sum(@[k], k)"],
}
ENTRIES = {"W": "W[i,j]", "U": "U[i]", "z": "z"}
STRENGTHS = ["t", "t/N", "h", "t*h", "(1 - t)", "h^2", "r(t)", "t/(1 + h)"]
FIELDS = ["", "", "", " + a*sum(x[i], i)", " + a*x[N]", " - h*|x|^2", " + t*sum(x[i]*x[j], i<j)"]
PRIORS = [{}, {}, {"x": "iid"}, {"x": "rademacher"}, {"x": "exchangeable"}, {"x": "bernoulli(1/4)"}]
ASSUMPTIONS = [[], [], [], ["x[i]^2 = 1"], ["x[i]^2 <= 1"], ["|x|^2 = N"], ["N >= 2"]]


def _channel(random, noise, planting):
    """Its noise, and with `planting` the rest of a log-likelihood, which may be spoilt."""
    coupling, strength = random.choice(COUPLINGS[noise]), random.choice(STRENGTHS)
    inner = coupling[coupling.index("{0}*") + 4 :].split(",")[0] if noise != "z" else coupling[4:]

    def against(factor):
        return coupling.format(factor).replace("@", "x")

    terms = [f"sqrt({strength})*{against(ENTRIES[noise])}"]
    if planting:
        flaw = random.choice(["", "", "", "", "mismatch", "no square", "truth in the noise"])
        terms.append(f"({'h' if flaw == 'mismatch' else strength})*{against(inner.replace('@', 'X'))}")
        terms += [f"-({strength})/2*{against(inner.replace('@', 'x'))}"] * (flaw != "no square")
        terms += [f"{against(ENTRIES[noise] + '*X[N]')}"] * (flaw == "truth in the noise")
    return " + ".join(terms)


def some_hamiltonian(random):
    planted, noises = random.random() < 0.6, random.sample([*COUPLINGS], random.choice([1, 1, 2]))
    terms = [_channel(random, noise, planted) for noise in noises]
    table = {"assume": [*random.choice(ASSUMPTIONS)], "prior": random.choice(PRIORS)}
    if table["prior"].get("x", "").startswith("bernoulli"):
        table["assume"] = []
    if not planted and random.random() < 0.3:
        table["processes"] = {"G": random.choice(["N*xi(x.x'/N)", "(x.x')^2/N + x[N]*x'[N]"])}
        table["assume"] += ["convex(xi)"] * ("xi" in table["processes"]["G"])
        terms[0] = random.choice(["h*G", "sqrt(t)*G"])
    return Model.declare(
        signals={"x": "N"},
        noise={"W": ["N", "N"], "U": ["N"], "z": [1]},
        hamiltonian=" + ".join(terms) + random.choice(FIELDS),
        planted=planted,
        scale=random.choice(["N", "1"]),
        real=["a"],
        parameters=["t", "h"],
        functions=["r"],
        **table,
    )


def some_matrix_model(random):
    quadratic = "sqrt(t)*x.matmul(W, x) + t*|matmul(transpose(x), X)|^2 - t/2*|matmul(transpose(x), x)|^2"
    linear = f"sqrt(h)*U.x + h*x.X - h/{random.choice('223')}*|x|^2"
    noise = {"W": ["N", "N"], "U": ["N", "K"]}
    hamiltonian = random.choice([quadratic, linear, f"{quadratic} + {linear}"])
    return Model.declare(signals={"x": ["N", "K"]}, noise=noise, hamiltonian=hamiltonian, parameters=["t", "h"])


class Author:
    """Expressions as text, with a bound on the noise and the derivatives in each."""

    def __init__(self, random, model):
        self.random, self.model, self.spare = random, model, 2
        self.pick = random.choice

    def afford(self):
        self.spare -= 1
        return self.spare >= 0

    def spin(self):
        return self.pick(["x", "x", "x'", "x''", "<x>", *["X"] * 2 * self.model.planted])

    def of_spins(self, a, b):
        if self.model.ranks["x"] == 2:
            return self.pick([f"({a}.{b})", f"abs(matmul(transpose({a}), {b}))^2", f"tr(matmul({a}, transpose({b})))"])
        restriction = self.pick(["i<j", "i<=j", "i!=j", "i<j<N"])
        options = [
            f"({a}.{b})",
            f"({a}.{b})",
            f"{a}[N]*{b}[N]",
            f"{a}[1]*{b}[N]",
            f"sum({a}[i]*{b}[i], i<N)",
            f"{a}[N]",
        ]
        options += [f"sum({a}[i]*{a}[j]*{b}[i]*{b}[j], {restriction})", f"sum({a}[i]*{b}[j], {restriction})"]
        if "<" not in a + b:
            options += [f"g({a}, {b})", f"f({a}.{b})", f"exp({a}.{b})", *[f"xi({a}.{b}/N)"] * len(self.model.convex)]
        return self.pick(options)

    def of_noise(self, a, b):
        if self.model.ranks["x"] == 2:
            return self.pick([f"(U.{a})", f"({a}.matmul(W, {b}))", "H"])
        options = [f"(U.{a})", f"({a}.W.{b})", f"sum(W[i,j]*{a}[i]*{b}[j], i<j)", f"z*{a}[N]", f"U[N]*{a}[1]"]
        return self.pick([*options, "H", "H'", "F", *["G", "G'"] * 2 * len(self.model.processes)])

    def scalar(self, depth):
        kind = (
            self.pick(["product", "product", "sum", "bracket", "diff", "noise diff", "partial", "at"]) if depth else ""
        )
        inner = self.scalar(depth - 1) if depth else ""
        if kind == "product":
            return f"{inner}*{self.scalar(depth - 1)}"
        if kind == "sum":
            return f"({inner} - 2*{self.scalar(depth - 1)})"
        if kind == "bracket":
            return f"<{inner}>"
        if kind == "diff" and self.afford():
            return f"diff({self.pick(['<{}>', 'E<{}>']).format(inner)}, {self.pick('th')})"
        if kind == "noise diff" and self.model.ranks["x"] == 1 and self.afford():
            return self.pick(["diff(<{}>, U[N])", "sum(x[m]*diff(<{}>, U[m]), m)", "diff(<{}>, z)"]).format(inner)
        if kind == "partial":
            return f"mean(<{inner}>, {', '.join([*self.model.noises, *self.model.processes])})"
        if kind == "at":
            return f"E<{inner}>@({self.pick(['t=0', 'h=0', 't=1/2', 'h=t', 't=t/2, h=2*h'])})"
        is_noisy = self.random.random() < 0.35 and self.afford()
        return inner or (self.of_noise if is_noisy else self.of_spins)(self.spin(), self.spin())

    def with_count(self):
        term = self.pick(["x.x{l}", "x{l}.x{n+1}", "x{n+1}.x{n+2}*x{l}[N]", "ind(1<l)*x.x{l}"])
        inner = self.pick([f"sum({term}, l=1..n)", "H", "H{n+1}", "(U.x)", "1"])
        return self.pick(["E<{}>", "diff(E<{}>, t)", "diff(<{}>, h)"]).format(f"k(x{{1..n}})*{inner}")


def some_quantity(random, model):
    author = Author(random, model)
    if model.ranks["x"] == 1 and random.random() < 0.1:
        return author.with_count()
    return random.choice(["E<{}>", "E<{}>", "E<{}>", "<{}>", "E[<{}>*F]"]).format(
        author.scalar(random.choice([0, 1, 1, 2]))
    )


def some_guess(random, model):
    """A claim that holds in some models only, so that a rule used past its condition would prove a false one."""
    author = Author(random, model)
    a, b = author.scalar(random.choice([0, 0, 1])), author.scalar(0)
    pair = author.of_spins("x", "y")
    guesses = [
        f"E<{a}> = E<{b}>",
        f"E<{a}> >= 0",
        f"E<({a})^2> {random.choice(['>=', '>'])} (E<{a}>)^2",
        f"E<{a}*{b}> <= E<({a})^2>/2 + E<({b})^2>/{random.choice('223')}",
        f"diff(Fbar, {random.choice('th')}{random.choice(['', ', 2'])}) {random.choice(['>=', '<='])} 0",
        f"Fbar@(t=1/2) {random.choice(['>=', '<='])} Fbar@(t={random.choice(['0', 't'])})",
        f"E<{b}>@(h=1) - E<{b}>@(h={random.choice('0h')}) = integral(diff(E<{b}>, h), h, {random.choice('0h')}, 1)",
        f"Fbar {random.choice(['>=', '<='])} {random.choice(['0', 'E<H>/N', 'E<H>'])}",
    ]
    if model.planted:
        swap = f"E<{pair.replace('y', 'X')}*{{0}}> = E<{pair.replace('y', chr(39).join(['x', '', '', '']))}*{{0}}>"
        guesses += [swap.format(factor) for factor in ("1", "1", b)]
    if model.ranks["x"] == 1:
        other = random.choice(["x'", "x", "X"][: 2 + model.planted])
        guesses += [
            f"E<x[N]*{other}[N]> = E<x.{other}>/N",
            f"E<x[1]*{other}[1]*{b}> = E<x[N]*{other}[N]*{b}>",
            f"{random.choice(['<{}>', 'E<{}>']).format('x[N]')} = E<sum(x[i], i)>/N",
            f"2*sum(E<x[i]*{other}[j]>, i<j) = sum(E<x[i]*{other}[j]>, i!=j)",
            f"E<(x.{other})^2> {random.choice(['>= N', '<= N^2'])}",
            f"abs(<x[i]*{other}[j]>) <= 1",
        ]
    if model.convex:
        guesses += [f"E<xi(x.x'/N)> {relation} xi(h) + xi'(h)*(E<x.x'>/N - h)" for relation in (">=", "<=")]
    return random.choice(guesses)
