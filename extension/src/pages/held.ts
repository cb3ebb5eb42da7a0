// Answers that wait out their Undo. The host holds them, since hiding a view must not lose one.
import * as vscode from "vscode";
import type { Answer, Failure, HeldAnswer } from "../messages";
import type { Feed } from "../sidecar/feed";
import { attempt } from "../tell";

const UNDO_TIMEOUT = 5000;

export class HeldAnswers {
  readonly all: Partial<Record<string, HeldAnswer>> = {};

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(
    private readonly feed: Feed,
    private readonly showFailure: (failure: Failure, sessionId: string | undefined) => void,
  ) {}

  hold(answer: Answer, deliver: () => Promise<unknown>): void {
    if (this.all[answer.key]) return;
    const ask = this.feed.asks.get(answer.key);
    const title = this.feed.sessions.get(ask?.sessionId ?? "")?.title ?? "its session";
    const words = (ask?.choices ?? []).filter(({ id }) => answer.choice?.includes(id)).map(({ label }) => label).join(", ");
    const held = (this.all[answer.key] = { answer, title, words, until: new Date(Date.now() + UNDO_TIMEOUT).toISOString() });
    this.changed.fire();
    setTimeout(() => {
      if (this.all[answer.key] !== held) return;
      this.drop(answer.key);
      // By now the person may be at another card.
      void attempt(deliver, (failure) => this.showFailure({ ...failure, text: `Your answer to “${title}”: ${failure.text}` }, ask?.sessionId));
    }, UNDO_TIMEOUT);
  }

  /** With no key, the latest. Returns whether it was still held. */
  drop(key = Object.keys(this.all).at(-1)): boolean {
    if (!key || !this.all[key]) return false;
    delete this.all[key];
    this.changed.fire();
    return true;
  }
}
