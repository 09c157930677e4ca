"""The rewriter chooses the rules that bring a formula to its normal form. Nothing here is trusted."""
