// What a person can do, from a card, a notification, the palette or a link. A refusal is thrown.
import * as vscode from "vscode";
import type { Session } from "@protocol";
import { log } from "./log";
import type { Answer, Harness, Requests } from "./messages";
import { inAnswerOrder, inBoardOrder } from "./order";
import { pickFolder } from "./pickers";
import type { Selection } from "./selection";
import { setting } from "./settings";
import { environment } from "./sidecar/environment";
import type { Sidecar } from "./sidecar/sidecar";
import type { Tabs } from "./tabs/tabs";
import { confirm, tell } from "./tell";
import type { View } from "./view";

const SECONDS_TO_UNDO = 6;

export class Actions implements Requests {
  constructor(
    private readonly sidecar: Sidecar,
    private readonly tabs: Tabs,
    private readonly selection: Selection,
    private readonly views: { board: View; session: View },
  ) {}

  async harnesses(): Promise<Harness[]> {
    return (await this.sidecar.call("harnesses", { env: environment() })).harnesses;
  }

  async start(harness: string): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace before you start a session in it.");
    const cwd = await pickFolder();
    if (!cwd) return;
    await this.sidecar.ready();
    const args = setting("arguments")[harness] ?? [];
    await this.tabs.start(async ({ size, theme }) => {
      const { session } = await this.sidecar.call("start", { harness, args, cwd, env: environment(), ...size, theme });
      this.selection.set(session.id);
      return session;
    });
  }

  /** `looked` tells a click from passing over a card with the arrows. */
  select(id: string, looked: boolean): void {
    this.selection.set(id);
    if (looked) this.tabs.bringForward(id);
    if (looked || this.views.session.visible) this.markSeen(id);
  }

  open(id: string): void {
    this.selection.set(id);
    this.tabs.open(this.session(id));
  }

  async inspect(id: string): Promise<void> {
    this.selection.set(id);
    this.markSeen(id);
    await this.views.session.reveal(id);
  }

  /** Puts the keyboard on the session's card, where a digit answers. */
  async reveal(id: string): Promise<void> {
    this.selection.set(id);
    this.tabs.bringForward(id);
    await this.views.board.reveal(id);
  }

  /** Goes round the sessions that ask, and then those that have finished. */
  async nextAsk(): Promise<void> {
    await this.sidecar.ready();
    const { asks, sessions } = this.sidecar.feed;
    const asking = [...new Set(inAnswerOrder(asks.values()).map((ask) => ask.sessionId))];
    const finished = inBoardOrder(sessions.values()).filter(({ unseen }) => unseen).map(({ id }) => id);
    const round = asking.length > 0 ? asking : finished;
    const next = round[(round.indexOf(this.selection.id ?? "") + 1) % round.length];
    if (next) await this.reveal(next);
    else tell("Information", "No session is waiting for you.");
  }

  async answer(answer: Answer): Promise<true> {
    const id = this.sidecar.feed.asks.get(answer.key)?.sessionId;
    const { delivery } = await this.sidecar.call("answer", answer);
    if (delivery === "unconfirmed") this.warnUnconfirmed("answer", id);
    return true;
  }

  async detail(key: string): Promise<string> {
    return (await this.sidecar.call("detail", { key })).detail;
  }

  async send(id: string, text: string, queue: boolean): Promise<true> {
    const { delivery } = await this.sidecar.call("send", { session: id, text, queue });
    if (delivery === "unconfirmed") this.warnUnconfirmed("prompt", id);
    return true;
  }

  async stop(id: string): Promise<void> {
    const session = this.session(id);
    if (session.busy && !(await confirm(`Stop "${session.title}"?`, "It is in the middle of its work.", "Stop"))) return;
    await this.stopSoon(session);
  }

  async keep(id: string): Promise<void> {
    await this.sidecar.call("keep", { session: id });
  }

  async tabClosed(session: Session): Promise<void> {
    if (setting("closingTab") === "detach" || !this.sidecar.connected) return;
    const { outcome } = await this.sidecar.call("close", { session: session.id });
    if (outcome === "stopping") this.offerUndo(session, true);
    if (outcome === "busy") {
      tell("Information", `"${session.title}" is busy, so it keeps running.`, [
        ["Stop", () => this.stopSoon(session)],
        ["Reopen", () => this.open(session.id)],
      ]);
    }
  }

  async remove(id: string): Promise<void> {
    await this.sidecar.call("rm", { session: id });
    await this.tabs.close(id);
  }

  async restore(): Promise<void> {
    const { sessions, failures } = await this.sidecar.call("restore", { env: environment() });
    for (const { id, message } of failures) {
      tell("Error", `"${this.sidecar.feed.sessions.get(id)?.title ?? id}" was not restored: ${message}`);
    }
    if (sessions.length + failures.length === 0) tell("Information", "There is no session to restore.");
  }

  connect(): void {
    this.sidecar.connect();
  }

  showLog(): void {
    log.show();
  }

  async choosePython(): Promise<void> {
    await vscode.commands.executeCommand("workbench.action.openSettings", "callboard.pythonPath");
  }

  private session(id: string): Session {
    const session = this.sidecar.feed.sessions.get(id);
    if (!session) throw new Error(`The session ${id} is no longer on the Board.`);
    return session;
  }

  private markSeen(id: string): void {
    if (!this.sidecar.connected || !this.sidecar.feed.sessions.get(id)?.unseen) return;
    this.sidecar.call("seen", { session: id }).catch((error: Error) => log.warn(error.message));
  }

  private async stopSoon(session: Session): Promise<void> {
    await this.sidecar.call("stop", { session: session.id, after: SECONDS_TO_UNDO });
    this.offerUndo(session, await this.tabs.close(session.id));
  }

  private offerUndo({ id, title }: Session, hadTab: boolean): void {
    const undo = async () => {
      await this.keep(id);
      if (hadTab) this.open(id);
    };
    tell("Information", `Stopping "${title}".`, [["Undo", undo]]);
  }

  private warnUnconfirmed(what: string, id: string | undefined): void {
    const text = `The ${what} was sent, but the agent gave no sign of taking it. Check its terminal.`;
    tell("Warning", text, id ? [["Open Terminal", () => this.open(id)]] : []);
  }
}
