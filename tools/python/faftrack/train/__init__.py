"""Trains the octave backbone and the IoU predictor."""
