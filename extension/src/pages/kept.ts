// Drafts, half-filled forms and folds. They outlive a page, and a reload of the window.
import type * as vscode from "vscode";

const MEMORY_KEY = "kept";
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;

export class Kept {
  private readonly all: Map<string, { value: unknown; at: number }>;

  /** What belongs to a session or an ask goes after a month. A draft stays with its session's title, and so does what belongs to the view. */
  constructor(private readonly memory: vscode.Memento) {
    const stored = memory.get<[string, { value: unknown; at: number }][]>(MEMORY_KEY, []);
    const keys = new Set(stored.map(([key]) => key));
    const stays = (key: string) => /^view | draft$/.test(key) || (key.endsWith(" title") && keys.has(key.replace(/title$/, "draft")));
    this.all = new Map(stored.filter(([key, { at }]) => stays(key) || Date.now() - at < KEPT_FOR_MS));
  }

  values(): [string, unknown][] {
    return [...this.all].map(([key, { value }]) => [key, value]);
  }

  get<Value>(key: string): Value | undefined {
    return this.all.get(key)?.value as Value | undefined;
  }

  set(key: string, value: unknown): void {
    if (value === "") this.all.delete(key);
    else this.all.set(key, { value, at: Date.now() });
    void this.memory.update(MEMORY_KEY, [...this.all]);
  }
}
