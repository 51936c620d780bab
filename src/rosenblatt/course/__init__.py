"""The rule in exact arithmetic: traces, proofs of separability, exercises and marking."""
