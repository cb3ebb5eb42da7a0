"""Running sessions: where terminals, harnesses, the store and the pure core meet."""
