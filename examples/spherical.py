"""Derive the spherical case in closed form, and watch the exact ψ at size n approach its limit like 1/n."""

import sympy

import hjsym

derived = hjsym.derive_spherical(alpha=4)
t = sympy.Symbol("t", positive=True)
print("ψ(h)      =", derived.psi)
print("threshold =", derived.threshold)
print("f(1, 0)   =", derived.f.subs(t, 1))

sphere = hjsym.prior("spherical")
limit = sphere.psi(1).value
for n in (1, 10, 100, 1000, 10_000):
    exact = sphere.psi(1, size=n)
    print(f"n = {n:<6} ψ(1) = {exact.value}   n × gap = {float(n * (exact.value - limit)):.6f}")
