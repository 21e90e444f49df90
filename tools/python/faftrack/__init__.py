"""Training and checkpoint conversion for faftrack."""
