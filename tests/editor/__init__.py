"""The extension, in the real editor."""
