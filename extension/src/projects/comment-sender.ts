// Sends a diff's comments to an agent. They are not deleted until an agent has them.
import * as vscode from "vscode";
import { messageOf } from "../../views/shared/failures";
import { deliveryText, isAgentTakingPrompts } from "../../views/shared/sessions";
import type { Parts } from "../commands/table";
import type { Excerpt } from "../excerpts";
import { showMessage, showStatus } from "../notifications";
import { pickSession } from "../pickers";
import { textOf, type Comments, type Draft } from "./comments";
import { nameOf, pathOf, versionOf } from "./sides";

function excerptOf(draft: Draft): Excerpt {
  const { host, line, endLine = line, quoted } = draft;
  const lines = line && endLine ? [line, endLine] : [];
  return { path: pathOf(draft), host, lines, text: quoted?.join("\n"), version: line ? versionOf(draft) : "", comment: textOf(draft) };
}

export class CommentSender {
  private readonly underWay = new Set<string>();

  constructor(
    private readonly parts: Parts,
    private readonly comments: Comments,
  ) {}

  /** Sends them to the session whose changes they are on. Returns whether it took them. */
  async toOwner(session: string): Promise<boolean> {
    const { sidecar } = this.parts;
    return this.deliver(session, async (drafts) => {
      await sidecar.ready();
      const row = sidecar.feed.sessions.get(session);
      if (!row) throw new Error(`The Board no longer has ${nameOf(drafts[0]!)}.`);
      const comments = drafts.map((draft) => {
        const { path, side, version, line, endLine, quoted } = draft;
        return { path, side, version, line, endLine, quoted, text: textOf(draft) };
      });
      return [row.title, (await sidecar.call("comment", { session, comments })).delivery];
    });
  }

  private async toAnother(owner: string): Promise<void> {
    const { sidecar, actions } = this.parts;
    const agents = [...sidecar.feed.sessions.values()].filter(isAgentTakingPrompts);
    if (agents.length === 0) return this.warnUnsent(owner, "No agent is running. Start one, and send them again.");
    const session = await pickSession(this.parts, agents, "Send the comments to which agent?");
    if (!session) return;
    await this.deliver(owner, async (drafts) => {
      const { prompt } = await sidecar.call("quote", { session, review: true, pieces: drafts.map(excerptOf) });
      return [actions.session(session).title, (await sidecar.call("send", { session, text: prompt, queue: true })).delivery];
    });
  }

  private async copy(owner: string): Promise<void> {
    const paragraphs = this.of(owner).map((draft) =>
      [[pathOf(draft), draft.line].filter(Boolean).join(":"), ...(draft.quoted ?? []).map((line) => `> ${line}`), textOf(draft)].join("\n"),
    );
    await vscode.env.clipboard.writeText(paragraphs.join("\n\n"));
    showStatus("Copied the comments");
  }

  private async deliver(owner: string, send: (drafts: Draft[]) => Promise<[title: string, delivery: string]>): Promise<boolean> {
    const drafts = this.of(owner);
    if (this.underWay.has(owner) || drafts.length === 0) return false;
    this.underWay.add(owner);
    try {
      const [title, delivery] = await send(drafts);
      if (delivery === "unconfirmed") throw new Error(`"${title}" gave no sign that it took the prompt. Look at its terminal.`);
      this.comments.remove(drafts);
      showStatus(deliveryText(delivery, title));
      return true;
    } catch (error) {
      this.warnUnsent(owner, messageOf(error));
      return false;
    } finally {
      this.underWay.delete(owner);
    }
  }

  private warnUnsent(owner: string, why: string): void {
    const drafts = this.of(owner);
    const { sidecar, starter } = this.parts;
    const canResume = sidecar.feed.sessions.get(owner)?.actions.includes("resume");
    showMessage("Warning", `${why} The comments are kept.`, [
      ...(canResume ? [["Resume", () => starter.resume(owner)] satisfies [string, () => unknown]] : []),
      ["Send to…", () => this.toAnother(owner)],
      ["Copy", () => this.copy(owner)],
      ["Discard", () => this.comments.remove(drafts)],
    ]);
  }

  private of(owner: string): Draft[] {
    return this.comments.all.filter(({ session }) => session === owner);
  }
}
