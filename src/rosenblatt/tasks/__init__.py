"""All that depends on what is predicted: the targets, the loss, the decision, the scores and the output."""
