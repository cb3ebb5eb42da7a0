"""Fixtures that run a real sidecar."""
