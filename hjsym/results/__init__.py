"""What users get from a problem: a value, a sweep, thresholds or a phase diagram."""
