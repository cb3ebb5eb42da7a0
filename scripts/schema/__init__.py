"""The parts of `scripts/generate`."""
