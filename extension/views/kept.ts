// Drafts, half-filled forms and folds. The editor throws a hidden view's page away, and these must outlive it.
import { useEffect, useReducer } from "preact/hooks";
import { editor, type World } from "./host";

/** Values by owner, then by name. An owner is a session's id, an ask's key, or the view. */
const kept = (editor.getState() ?? {}) as Partial<Record<string, Record<string, unknown>>>;
export const VIEW = "";

export function useKept<Value>(owner: string, name: string, initial: Value) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const read = () => (kept[owner]?.[name] ?? initial) as Value;
  const change = (update: (old: Value) => Value) => {
    kept[owner] = { ...kept[owner], [name]: update(read()) };
    editor.setState(kept);
    redraw();
  };
  return [read(), change] as const;
}

/** Lets go of what was kept for sessions and asks that are gone. */
export function useTidying({ link, sessions, asks }: World): void {
  useEffect(() => {
    if (link.state !== "connected") return;
    for (const owner of Object.keys(kept)) {
      if (owner !== VIEW && !sessions.has(owner) && !asks.has(owner)) delete kept[owner];
    }
  }, [link.state, sessions, asks]);
}
