"""Models and steps of the kinds that papers use. Each was derived by hand, and each slip is one that authors make."""

from hjsym import Model

SIGNS = {"signals": {"x": "N"}, "scale": "N", "planted": False, "prior": {"x": "rademacher"}}
OVERLAPS = {"R": "x.x'/N", "nu(f)": "E<f>"}

MODELS = {
    "triangle": Model.declare(
        scale="N",
        signals={"x": "N"},
        noise={"W": ["N", "N"]},
        hamiltonian="sum(sqrt(s/N)*W[i,j]*x[i]*x[j] + s/N*X[i]*X[j]*x[i]*x[j] - s/(2*N)*x[i]^2*x[j]^2, i<j)",
        prior={"x": ["iid", "bounded"]},
        define=OVERLAPS,
    ),
    "cavity": Model.declare(
        **SIGNS,
        noise={"g": ["N", "N"], "z": [1]},
        hamiltonian="beta/sqrt(N)*sum(g[i,j]*x[i]*x[j], i<j<N) + h*sum(x[i], i)"
        " + x[N]*(sqrt(t)*beta/sqrt(N)*sum(g[i,N]*x[i], i<N) + sqrt(1 - t)*beta*z*sqrt(q))",
        assume=["N >= 2", "q <= 1"],
        define={**OVERLAPS, "D(a, b)": "sum(a[i]*b[i], i<N)/N - q", "e(a)": "a[N]"},
    ),
    "glass": Model.declare(
        **SIGNS,
        noise={"g": ["N", "N"]},
        hamiltonian="beta/sqrt(N)*sum(g[i,j]*x[i]*x[j], i<j) + h*sum(x[i], i)",
        real=["h"],
        parameters=["q"],
        define=OVERLAPS,
    ),
    "guerra": Model.declare(
        **SIGNS,
        noise={"J": ["N", "N"], "y": ["N"]},
        hamiltonian="b*sqrt(u)/sqrt(2*N)*x.J.x + sum((a + b*sqrt((1 - u)*p)*y[i])*x[i], i)",
        define={**OVERLAPS, "T(v, w)": "v.w/N - p"},
    ),
    "mixed": Model.declare(
        **SIGNS,
        processes={"G": "N*xi(x.x'/N)"},
        hamiltonian="beta*G + h*sum(x[i], i)",
        real=["h"],
        assume=["convex(xi)", "xi(0) = 0", "xi'(0) = 0"],
        define={**OVERLAPS, "Delta(f)": "(E<f*G> - E<f>*E<G>)/N"},
    ),
    "mixed path": Model.declare(
        **SIGNS,
        noise={"z": ["N"]},
        processes={"G": "N*xi(x.x'/N)"},
        hamiltonian="sqrt(t)*beta*G + sqrt(1 - t)*beta*sqrt(xi'(q))*z.x + h*sum(x[i], i)",
        real=["h"],
        assume=["convex(xi)", "xi(0) = 0", "xi'(0) = 0", "q <= 1"],
        define={**OVERLAPS, "theta(q)": "q*xi'(q) - xi(q)"},
    ),
    "two orders": Model.declare(
        **SIGNS,
        noise={"A": ["N", "N"], "B": ["N", "N", "N"]},
        hamiltonian="-b*K(x)",
        define={**OVERLAPS, "K(v)": "v.A.v/sqrt(2*N) + B.(v*v*v)/(sqrt(3)*N)", "theta(r)": "r^2/2 + r^3/3"},
    ),
    "rank": Model.declare(
        scale="N",
        signals={"x": ["N", "K"]},
        noise={"W": ["N", "N"], "Z": ["N", "K"]},
        hamiltonian="sqrt(2*t/N)*x.matmul(W, x) + 2*t/N*|Q(x, X)|^2 - t/N*|Q(x, x)|^2"
        " + sqrt(2*h)*Z.x + 2*h*x.X - h*|x|^2",
        assume=["|x|^2 <= N*K"],
        define={"Q(a, b)": "matmul(transpose(a), b)"},
    ),
    "scalar": Model.declare(
        signals={"x": 1}, channels=[{"observes": "x", "snr": "s", "noise": "Z"}], define={"Y": "sqrt(s)*X + Z"}
    ),
    "sign": Model.declare(
        signals={"x": 1},
        channels=[{"observes": "x", "snr": "s", "noise": "Z"}],
        prior={"x": "rademacher"},
    ),
    "hint": Model.declare(
        **SIGNS | {"planted": True},
        noise={"W": ["N", "N"], "U": ["N"]},
        hamiltonian="mu*sqrt(t)/2*(mu*sqrt(t)/N*(x.X)^2 + x.Xi.x) + r*x.X + sqrt(r)*U.x",
        functions=["rho"],
        assume=["rho(t) > 0"],
        define={**OVERLAPS, "Xi": "(W + transpose(W))/sqrt(2*N)", "m": "x.X/N"},
    ),
    "mismatched": Model.declare(
        signals={"x": "N"}, noise={"U": ["N"]}, hamiltonian="sqrt(a)*(sqrt(s)*X + U).x - a*|x|^2/2"
    ),
    "blocks": Model.declare(
        **SIGNS,
        sizes={"N": "N1 + N2"},
        noise={"U": ["N"]},
        hamiltonian="a*sum(U[i]*x[i], i<=N1) + b*sum(U[i]*x[i], i>N1)",
    ),
    "symmetric": Model.load("symmetric"),
}

_FLOW = (
    "diff(nu(f(x{1..n})), u) = N*b^2/2*(sum(ind(k<l)*nu(f(x{1..n})*T(x{k}, x{l})^2), k=1..n, l=1..n)"
    " - n*sum(nu(f(x{1..n})*T(x{k}, x{n+1})^2), k=1..n) + «n*(n + 1)/2¦n*n»*nu(f(x{1..n})*T(x{n+1}, x{n+2})^2))"
)

STEPS = {
    "triangle": [
        "E<g(x, X)> = E<g(x, «x'¦x»)>",
        "ind(i<j)*E[W[i,j]*<x[i]*x[j]>] = ind(i<j)*sqrt(s/N)*E[<x[i]^2*x[j]^2> «-¦+» <x[i]*x[j]>^2]",
        "diff(Fbar, s) = sum(E[<x[i]*x[j]>^2], «i<j¦i<=j»)/(2*N^2)",
        "2/N^2*sum(E[X[i]*X[j]*<x[i]*x[j]>], i<j) = E<R^2>« - sum(E[<x[i]^2>^2], i)/N^2¦»",
        "sum(E[(X[i]*X[j] - <x[i]*x[j]>)^2], i<j)/N^2 = sum(E[X[i]^2*X[j]^2], i<j)/N^2 - «2*¦»diff(Fbar, s)",
        "E<x[N]*X[N]> = E<x.X>/«N¦(N + 1)»",
    ],
    "cavity": [
        "diff(nu(f(x)), t) = -beta^2*nu(f(x)*e(x)*e(x')*D(x, x')) + «¦2*»beta^2*nu(f(x)*e(x')*e(x'')*D(x', x''))",
        "diff(nu(e(x)*e(x')), t) = beta^2*(nu(D(x, x')) - 4*nu(e(x«'¦»)*e(x'')*D(x, x''))"
        " + 3*nu(e(x)*e(x')*e(x'')*e(x''')*D(x'', x''')))",
    ],
    "glass": [
        "diff(Fbar, beta) = beta/2*(1 - nu(R^2))«¦*(1 - 1/N)»",
        "diff(Fbar, h) = nu(x[N])«¦/N»",
        "nu((R - q)^2) = nu((x[N]*x'[N] - q)*(sum(x[i]*x'[i], i<N)/N - q)) + (1 «-¦+» q*nu(x[N]*x'[N]))/N",
    ],
    "guerra": [
        "diff(Fbar, u) = b^2/4*((1 - p)^2 «-¦+» nu(T(x, x')^2))",
        _FLOW,
        "diff(nu(T(x, x')), u) = N*b^2/2*nu(T(x, x')^3 - «4¦2»*T(x, x')*T(x, x'')^2 + 3*T(x, x')*T(x'', x''')^2)",
        "Fbar@(u=1) «<=¦>=» Fbar@(u=0) + b^2/4*(1 - p)^2",
        "Fbar@(u=1) = Fbar@(u=0) + b^2/4*(1 - p)^2 - b^2/«4¦2»*integral(nu(T(x, x')^2), u, 0, 1)",
    ],
    "mixed": [
        "diff(Fbar, beta) = beta*(xi(1) «-¦+» E<xi(R)>)",
        "E[G*G'] = «N*¦»xi(R)",
        "E<f(x{1..n})*G>/N = beta*E<f(x{1..n})*(sum(xi(x.x{l}/N), l=«1¦2»..n) - n*xi(x.x{n+1}/N))>",
        "Delta(R^2) = beta*(E<R^2>*E<xi(R)> + E<R^2*xi(R)> - 2*E<R^2*xi(«x.x''¦x''.x'''»/N)>)",
    ],
    "mixed path": [
        "diff(Fbar, t) = beta^2/2*(xi(1) - xi'(q) + theta(q)) - beta^2/2*E<xi(R) - R*xi'(q) «+¦-» theta(q)>",
        "E<xi(R) - R*xi'(q) «+¦-» theta(q)> >= 0",
    ],
    "two orders": [
        "E[K(x)*K(x')] = «N*¦»theta(R)",
        "E<K(x)> = «-¦»b*N*(5/6 - E<R^2>/2 - E<R^3>/3)",
        "E<R*K(x)> = -b*N*E<R*(theta(1) + theta(R) - «2*¦»theta(x.x''/N))>",
    ],
    "rank": [
        "E<Z.x> = sqrt(«2*¦»h)*E<|x|^2 - x.X>",
        "E<Q(x, X)> = E[Q(<x>, «<x>¦2*<x>»)]",
        "diff(Fbar, t) - diff(Fbar, h)^2 = «(E<|Q(x, X)|^2> - (E<x.X>)^2)¦Var(x.X)»/N^2",
        "diff(Fbar, t) >= diff(Fbar, h)^2«/K¦»",
        "tr(Q(x, X)) = x.«X¦x»",
    ],
    "scalar": [
        "diff(<x>, Y) = sqrt(s)*(<x«^2¦»> - <x>^2)",
        "mean(Z*<x>, Z) = sqrt(s)*«mean(var(x), Z)¦E[var(x)]»",
        "E[(Z - <Y - sqrt(s)*x>)^2] = «s¦sqrt(s)»*mmse(x)",
        "diff(mmse(x), s, s) = E[2*var(x)^3 «-¦+» <(x - <x>)^3>^2]",
        "Fbar(2*s) «>=¦=» 2*Fbar(s)",
        "E[cos(Z)] = «exp(-1/2)¦1»",
    ],
    "sign": [
        "Fbar = E[log(cosh(sqrt(s)*Z + s))] - s«/2¦»",
        "E<x*X> = E[tanh(sqrt(s)*Z« + s¦»)^2]",
    ],
    "hint": [
        "E<m*R> = E<«R*x.x''/N¦R^2»>",
        "E<x.Xi.x> = mu*sqrt(t)*N*(1 - E<R^2>)«¦/2»",
        "diff(Fbar, r) = («1 + ¦»E<m>)/2",
        "diff(Fbar@(r=rho(t)), t) = (mu^2/4*(1 + E<m^2>) + «rho'(t)¦rho(t)»/2*(1 + E<m>))@(r=rho(t))",
    ],
    "mismatched": ["E<U.x> = sqrt(a)*E<|x|^2 - x.«x'¦X»>"],
    "blocks": ["diff(Fbar, a) = a*(«N1¦N2» - sum(E[<x[i]>^2], i<=N1))/N"],
    "symmetric": [
        "diff(<x[i]>, U[j]) = sqrt(2*h)*cov(x[i], x[«j¦i»])",
        "E<exp(x.X)> = E<exp(x.«x'¦x»)>",
        "E<exp(U.x)> «>¦=» 0",
        "mean(<U.x>, U) = sqrt(2*h)*mean(«var(x)¦<|x|^2>», U)",
        "Fbar@(t=1) - Fbar@(t=0) = «¦2*»integral(E<(x.x')^2>/N^2, t, 0, 1)",
        "integral(diff(Fbar, t), t, 0, h) = Fbar@(t=h)« - Fbar@(t=0)¦»",
        "E[(F@(h=1) - F@(h=0))^2] «>=¦<=» (Fbar@(h=1) - Fbar@(h=0))^2",
        "E<(x.x')^2> «>=¦>» 0",
    ],
}
"""«right¦wrong» marks the place of a slip."""


def versions(step):
    """The step as it should be, and with its slip."""
    pieces = step.replace("»", "«").split("«")
    return ["".join(piece.split("¦")[side] if "¦" in piece else piece for piece in pieces) for side in (0, 1)]
