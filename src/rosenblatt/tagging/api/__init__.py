"""Training, scoring and tagging on files: what the commands under ``rosenblatt tagger`` call."""
