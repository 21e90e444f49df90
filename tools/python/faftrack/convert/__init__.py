"""Turns checkpoints into the model files that the runtime loads."""
