"""Three functions solve one equation almost everywhere. The properties and a monotone scheme pick the same one."""

from hjsym import weak

tent, ramp = weak.not_partially_convex(), weak.not_monotone()
problem = tent.problem

for candidate in (tent.solution, tent.candidate, ramp.candidate):
    print(f"\nf = {candidate}")
    print(weak.check(problem, candidate, only=weak.DEFINITION))
    print("J(t) grows:", weak.energy(problem, candidate, tent.solution).grows)

print("\nAt t = 1/2 and h = 0 the three give 1/2, 5/8 and 2.")
print("The monotone scheme gives", weak.upwind(problem, t="1/2", steps=64))
