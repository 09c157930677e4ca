"""Watch the free energy of ±1 signals approach its Hopf limit. The gap at h = 0 includes log(2)/n for the sign."""

import hjsym

print(" n  free energy       limit     n · gap")
for n in (2, 4, 8, 12):
    result = hjsym.FiniteSystem("rademacher", "rademacher", m=n, n=n).free_energy(t=1, samples=1000)
    gap = result.free_energy - result.limit
    print(f"{n:2}  {result.free_energy:.4f} ± {result.stderr:.4f}  {result.limit:.6f}  {n * gap:.2f}")
