// What a person types for an ask reaches the agent with the answer, or else is kept for the session's reply box.
import { TYPED, type Answer, type Entry, type Typed } from "../messages";
import type { Feed } from "../sidecar/feed";
import type { Kept } from "./kept";

const KEY = `view ${TYPED}`;

export class TypedTexts {
  private readonly all: Map<string, Typed>;

  /** `share` keeps a value and tells the pages. */
  constructor(
    private readonly kept: Kept,
    private readonly feed: Feed,
    private readonly share: (key: string, value: unknown) => void,
  ) {
    // An answer that a reload cut short may not have arrived.
    const stored = kept.get<Typed[]>(KEY) ?? [];
    this.all = new Map(stored.map((each) => [each.key, each.state === "sending" ? { ...each, state: "open" } : each]));
  }

  /** A page has kept something under this key. */
  changed(keptKey: string): void {
    const [, owner = "", name] = /^(.*) (entry|form|asker|draft)$/.exec(keptKey) ?? [];
    if (name && name !== "draft") return this.note(owner);
    if (!name) return;
    // The reply has been sent or edited, so the text was found.
    for (const { key, sessionId, state } of this.all.values()) if (sessionId === owner && state === "drafted") this.forget(key);
  }

  /** Runs `deliver`. Only if that succeeds does the answer's text leave its boxes. */
  async sending(answer: Answer, deliver: () => Promise<unknown>): Promise<void> {
    const { key } = answer;
    const mark = (state: Typed["state"]) => {
      const typed = this.all.get(key);
      if (typed?.state === "open" || typed?.state === "sending") this.put({ ...typed, state });
    };
    mark("sending");
    try {
      await deliver();
      const { entry, form } = this.boxes(key);
      const replies = (answer.answers ?? {}) as Partial<Record<string, Partial<Entry>>>;
      if (entry) this.share(`${key} entry`, less(entry, answer.text));
      if (form) this.share(`${key} form`, Object.fromEntries(Object.entries(form).map(([id, each]) => [id, less(each, replies[id]?.text)])));
      this.note(key);
    } finally {
      mark("open");
      this.rescue();
    }
  }

  /** Moves the text of each ask that has closed. It is never mixed into a reply that is half written. */
  rescue(): void {
    for (const typed of this.all.values()) {
      const session = this.feed.sessions.get(typed.sessionId);
      if (typed.state !== "open" || this.feed.asks.has(typed.key) || !session || session.stale) continue;
      const fits = session.actions.includes("send") && !this.kept.get(`${session.id} draft`);
      if (fits) {
        this.share(`${session.id} draft`, typed.text);
        this.share(`${session.id} title`, session.title);
      }
      this.put({ ...typed, title: session.title, state: fits ? "drafted" : "apart" });
    }
  }

  forget(key: string): void {
    if (this.all.delete(key)) this.share(KEY, [...this.all.values()]);
  }

  private note(key: string): void {
    const { entry, form = {} } = this.boxes(key);
    const text = [entry, ...Object.values(form)].flatMap((each) => (each?.text.trim() ? [each.text] : [])).join("\n");
    const [old, asker] = [this.all.get(key), this.kept.get<Pick<Typed, "sessionId" | "title">>(`${key} asker`)];
    if (!text || !asker) return this.forget(key);
    // The last keys can come after the ask has closed, and its text has been moved.
    const draft = `${asker.sessionId} draft`;
    if (old?.state === "drafted" && this.kept.get(draft) === old.text) this.share(draft, "");
    this.put({ key, ...asker, text, state: old?.state === "sending" ? "sending" : "open" });
    this.rescue();
  }

  private boxes(key: string) {
    return { entry: this.kept.get<Entry>(`${key} entry`), form: this.kept.get<Record<string, Entry>>(`${key} form`) };
  }

  private put(typed: Typed): void {
    this.share(KEY, [...this.all.set(typed.key, typed).values()]);
  }
}

/** More may have been typed while the answer was on its way. */
const less = (entry: Entry, sent = "") => ({ ...entry, text: entry.text.startsWith(sent) ? entry.text.slice(sent.length) : entry.text });
