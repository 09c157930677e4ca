"""The rescaled MMSE of sparse 0/1 signals sharpens to a step at t_c = 2 log(1/ρ)/ρ. Writes all_or_nothing.png."""

import hjsym

model = hjsym.sparse_model("discrete(1:1)", rho=[1e-1, 1e-2, 1e-4, 1e-8])
for (rho, _), start, end in zip(model.rho, model.crossing(0.9), model.crossing(0.1), strict=True):
    print(f"ρ = {rho:<6g}  the MMSE falls from 0.9 to 0.1 between t/t_c = {start:.3f} and {end:.3f}")
model.plot()[0].figure.savefig("all_or_nothing.png")
