"""A client's side of the socket: finding the sidecar, the schema, and making a call."""
