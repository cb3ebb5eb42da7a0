"""The verbs as tools for a model."""
