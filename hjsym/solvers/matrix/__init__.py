"""The Hopf formula on the cone of positive semidefinite matrices. docs/bounds-rank.md has the proofs."""
