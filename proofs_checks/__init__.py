"""The paper, claim by claim. See README.md in this folder."""
