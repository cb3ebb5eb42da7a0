"""What must outlive the sidecar, in SQLite."""
