"""What a manuscript says: its sentences in order, and the definitions, laws and Gibbs measures in them.

`binding` is the walk. It asks `distributions` and `quantities` about the words, `defining` about each relation,
`stating` about measures, `splitting` about systems in two parts, and `caveats` and `reach` about hypotheses.
"""
