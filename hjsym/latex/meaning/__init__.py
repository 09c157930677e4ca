"""From a formula's atoms to the typed tree, given what the text has said so far.

`context` holds what was said. `readings` finds the Gibbs measure that a claim is about, has `building` turn it into
a `frame` of spins, noises and parameters, and lets `expressions` read both sides in it.
"""
