"""Pure logic: it knows no socket, clock, file or harness name."""
