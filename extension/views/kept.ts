// Drafts, half-filled forms and folds. The host keeps them, since the editor throws a hidden view's page away.
import { useLayoutEffect, useReducer } from "preact/hooks";
import { editor, listen } from "./host";

export const VIEW = "view";

const ANY = "*";

const kept = new Map<string, unknown>();
const changes = new EventTarget();

function take(key: string, value: unknown): void {
  kept.set(key, value);
  for (const type of [key, ANY]) changes.dispatchEvent(new Event(type));
}

listen("kept", ({ values }) => values.forEach(([key, value]) => take(key, value)));

/** For what is not drawn. */
export const recall = <Value>(owner: string, name: string) => kept.get(`${owner} ${name}`) as Value | undefined;

export function keep(owner: string, name: string, value: unknown): void {
  const key = `${owner} ${name}`;
  take(key, value);
  editor.postMessage({ type: "keep", key, value });
}

function useRedrawOn(key: string): void {
  const [, redraw] = useReducer<number, unknown>((count) => count + 1, 0);
  useLayoutEffect(() => {
    changes.addEventListener(key, redraw);
    return () => changes.removeEventListener(key, redraw);
  }, [key]);
}

/** All who have something kept under one of these names. */
export function useOwners(...names: string[]): string[] {
  useRedrawOn(ANY);
  const owners = names.flatMap((name) => [...kept.keys()].filter((key) => key.endsWith(` ${name}`)).map((key) => key.slice(0, -name.length - 1)));
  return [...new Set(owners)];
}

/** An owner is a session's id, an ask's key, or the `VIEW`. All pages of a window share the value. */
export function useKept<Value>(owner: string, name: string, initial: Value) {
  useRedrawOn(`${owner} ${name}`);
  const now = () => recall<Value>(owner, name) ?? initial;
  const change = (update: (old: Value) => Value) => keep(owner, name, update(now()));
  return [now(), change] as const;
}

export const toggled = <Item>(items: Item[], item: Item) =>
  items.includes(item) ? items.filter((each) => each !== item) : [...items, item];

/** A draft after this much of it was sent. More may have been typed while that was on its way. */
export const without = (sent: string) => (draft: string) => (draft.startsWith(sent) ? draft.slice(sent.length) : draft);
