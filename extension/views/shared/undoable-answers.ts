// Answers that wait a few seconds for Undo. They are in the host, since hiding a view must not lose one.
import { failureOf } from "./failures";
import type { Feed } from "./feed";
import type { Answer, Failure, UndoableAnswer } from "./messages";

const UNDO_TIMEOUT = 5000;

export class UndoableAnswers {
  readonly all: Partial<Record<string, UndoableAnswer>> = {};

  constructor(
    private readonly feed: Feed,
    private readonly changed: () => void,
    private readonly showFailure: (failure: Failure, sessionId: string | undefined) => void,
  ) {}

  add(answer: Answer, deliver: () => Promise<unknown>): void {
    if (this.all[answer.key]) return;
    const ask = this.feed.asks.get(answer.key);
    const title = this.feed.sessions.get(ask?.sessionId ?? "")?.title ?? "its session";
    const words = (ask?.choices ?? []).filter(({ id }) => answer.choice?.includes(id)).map(({ label }) => label).join(", ");
    const undoable = (this.all[answer.key] = { answer, title, words, until: new Date(Date.now() + UNDO_TIMEOUT).toISOString() });
    this.changed();
    setTimeout(() => {
      if (this.all[answer.key] !== undoable) return;
      this.drop(answer.key);
      // By now the person may be at another card.
      deliver().catch((error) => {
        const { text, buttons } = failureOf(error);
        this.showFailure({ text: `Your answer to “${title}”: ${text}`, buttons }, ask?.sessionId);
      });
    }, UNDO_TIMEOUT);
  }

  /** With no key, it drops the latest. Returns whether the answer was still waiting. */
  drop(key = Object.keys(this.all).at(-1)): boolean {
    if (!key || !this.all[key]) return false;
    delete this.all[key];
    this.changed();
    return true;
  }
}
