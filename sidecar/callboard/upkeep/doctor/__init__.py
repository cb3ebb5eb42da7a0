"""`callboard doctor`. `all_checks` runs the checks, and `worker` those that need the sidecar's code."""
