"""The paper's model at finite size: exact posteriors, averages over the disorder, and rates of convergence."""
