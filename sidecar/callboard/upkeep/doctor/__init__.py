"""`callboard doctor`. `all_checks` runs them, and the `examiner` those that need the sidecar's code."""
