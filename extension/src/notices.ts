// The sidecar's notices, as the editor's notifications: a few at a time, and only while they are news.
import * as vscode from "vscode";
import type { Choice, Notice } from "@protocol";
import type { Actions } from "./actions";
import { askFor, forgetDraft } from "./drafts";
import type { Feed } from "./sidecar/feed";
import { hideNotices, isTelling, keepingPrompt, notify } from "./tell";
import type { Views } from "./views";

// The editor shows three at once and queues the rest. The third stands for all that come after these.
const MOST_AT_ONCE = 2;
// The editor puts a notification away after this long, counted while its window is in front.
const FADE_TIMEOUT = 10_000;

// The editor cuts the labels of buttons that together have more characters than this.
const ROOM_FOR_LABELS = 36;
const SHORT_LABELS: Partial<Record<string, string>> = { allow: "Allow", deny: "Deny" };

/** Nobody should press a button that they can't read, so long choices give way to a plain yes and no. */
function withRoom(choices: Choice[]): Choice[] {
  if (choices.map(({ label }) => label).join("").length <= ROOM_FOR_LABELS) return choices;
  return choices.flatMap((choice) => {
    const label = SHORT_LABELS[choice.id];
    return label ? [{ ...choice, label: choice.wantsText ? `${label}…` : label }] : [];
  });
}

interface Toast {
  notices: Notice[];
  standsForMore: boolean;
}

export class Notices {
  private readonly up = new Set<Toast>();

  constructor(
    private readonly feed: Feed,
    private readonly views: Views,
    private readonly actions: Actions,
  ) {}

  show(notice: Notice): void {
    this.tidy();
    const { sessionId, title, text, askKey, choices } = notice;
    // A finished turn never takes the place of an ask, which has buttons to lose.
    const rivals = [...this.up].filter(({ notices, standsForMore }) => !standsForMore && (!askKey || notices[0]!.askKey));
    if (rivals.length >= MOST_AT_ONCE) return this.showMore(notice);
    const answers = askKey ? withRoom(choices).map((choice): [string, () => unknown] => [choice.label, () => this.answer(askKey, title, choice)]) : [];
    const show = () => (askKey ? this.actions.reveal(sessionId) : this.actions.goTo(sessionId));
    this.follow({ notices: [notice], standsForMore: false }, notify(`${title}: ${text}`, [...answers, ["Show", show]]));
  }

  /** Puts them away when one lies over the reply box of its own session, or when all that is up is out of date. */
  tidy(): void {
    const { asks, sessions } = this.feed;
    const isOver = ({ askKey, sessionId }: Notice) => (askKey ? !asks.has(askKey) : !sessions.get(sessionId)?.unseen);
    const covers = ({ notices, standsForMore }: Toast) => !standsForMore && notices[0]!.sessionId === this.views.reading;
    const up = [...this.up];
    const allOver = up.length > 0 && !isTelling() && up.every(({ notices }) => notices.every(isOver));
    if (!allOver && !up.some(covers)) return;
    this.up.clear();
    void hideNotices();
  }

  private async answer(key: string, title: string, { id, label, wantsText }: Choice): Promise<void> {
    const text = wantsText ? (await askFor(`${title}: ${label}. What should change? It may stay empty.`, "", { lines: true }))?.trim() : "";
    if (text === undefined) return;
    await keepingPrompt(text, async () => {
      await this.actions.answer({ key, choice: [id], ...(text && { text }) });
      forgetDraft(text);
    });
  }

  /** Its words never change, so the editor's list keeps only the latest. */
  private showMore(notice: Notice): void {
    const more = [...this.up].find(({ standsForMore }) => standsForMore);
    if (more) more.notices.push(notice);
    else this.follow({ notices: [notice], standsForMore: true }, notify("More sessions wait for you.", [["Next Ask", () => this.actions.nextAsk()]]));
  }

  private follow(toast: Toast, closed: Thenable<unknown>): void {
    this.up.add(toast);
    const fade = () => (vscode.window.state.focused ? this.up.delete(toast) : this.up.has(toast) && setTimeout(fade, FADE_TIMEOUT));
    setTimeout(fade, FADE_TIMEOUT);
    void closed.then(() => this.up.delete(toast));
  }
}
