"""The sidecar as a process: its election, its socket, and its clients."""
