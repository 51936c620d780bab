"""What a lesson shows: traces, proofs, exercise sheets, marks and the playground."""
