"""From a formula's atoms to the typed tree, given what the text has said so far.

`context` holds what was said. `building` turns one Gibbs measure into a `frame` of spins, noises and parameters.
`alternatives` reads a claim in a frame in every way that it allows, each time by the grammar in `expressions`.
"""
