"""Programs that talk to the sidecar. They know the schema and nothing else of it, so they start quickly."""
