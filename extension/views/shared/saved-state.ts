// Drafts, half-filled forms and folds. They outlive a page, and a reload of the window.

const STORAGE_KEY = "kept";
const RETAIN_MS = 30 * 24 * 3600 * 1000;

/** The part of the editor's `Memento` that is used here. */
interface Storage {
  get<Value>(key: string, otherwise: Value): Value;
  update(key: string, value: unknown): unknown;
}

export class SavedState {
  private readonly all: Map<string, { value: unknown; at: number }>;

  /** A session's or an ask's values expire after a month. Drafts, their sessions' titles and the view's own values never do. */
  constructor(
    private readonly storage: Storage,
    private readonly sendToPages: (key: string, value: unknown) => void,
  ) {
    const stored = storage.get<[string, { value: unknown; at: number }][]>(STORAGE_KEY, []);
    const keys = new Set(stored.map(([key]) => key));
    const stays = (key: string) => /^view | draft$/.test(key) || (key.endsWith(" title") && keys.has(key.replace(/title$/, "draft")));
    this.all = new Map(stored.filter(([key, { at }]) => stays(key) || Date.now() - at < RETAIN_MS));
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
    void this.storage.update(STORAGE_KEY, [...this.all]);
  }

  /** Sets a value that no page knows yet. */
  share(key: string, value: unknown): void {
    this.set(key, value);
    this.sendToPages(key, value);
  }
}
