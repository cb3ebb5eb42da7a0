// An editor opened from inside a session inherits that session's identity, and must not act with it.
const INHERITED_IDENTITY = ["CALLBOARD_TOKEN", "CALLBOARD_SESSION_ID"];

/** This window's environment, fit to pass on. */
export function environment(): Record<string, string> {
  const kept = Object.entries(process.env).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && !INHERITED_IDENTITY.includes(entry[0]),
  );
  return Object.fromEntries(kept);
}
