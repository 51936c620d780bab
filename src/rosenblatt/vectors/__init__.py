"""Pretrained encoders, which turn texts and words into vectors."""
