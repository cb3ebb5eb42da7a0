// Comments on their way to an agent. They stay until one has them.
import * as vscode from "vscode";
import { isAgent } from "../commands/send";
import type { Parts } from "../commands/parts";
import { messageOf } from "../log";
import { pickSession } from "../pickers";
import type { Piece } from "../pieces";
import { mention, tell } from "../tell";
import { textOf, type Comments, type Draft } from "./comments";
import { nameOf, pathOf, versionOf } from "./sides";

const REQUEST = "I have reviewed some changes. Please act on my comments, which follow.";

function pieceOf(draft: Draft): Piece {
  const { host, line, endLine = line, quoted } = draft;
  const lines = line && endLine ? [line, endLine] : [];
  return { path: pathOf(draft), host, lines, text: quoted?.join("\n"), version: line ? versionOf(draft) : "", comment: textOf(draft) };
}

export class Sending {
  private readonly underWay = new Set<string>();

  constructor(
    private readonly parts: Parts,
    private readonly comments: Comments,
  ) {}

  /** Whether the session whose changes they are on has them now. */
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
    const { sidecar, selection, actions } = this.parts;
    const agents = [...sidecar.feed.sessions.values()].filter(isAgent);
    if (agents.length === 0) return this.keep(owner, "No agent is running. Start one, and send them again.");
    const session = await pickSession(agents, selection.id, "Send the comments to which agent?");
    if (!session) return;
    await this.deliver(owner, async (drafts) => {
      const { prompt } = await sidecar.call("quote", { session, request: REQUEST, pieces: drafts.map(pieceOf) });
      return [actions.session(session).title, (await sidecar.call("send", { session, text: prompt, queue: true })).delivery];
    });
  }

  private async copy(owner: string): Promise<void> {
    const paragraphs = this.of(owner).map((draft) =>
      [[pathOf(draft), draft.line].filter(Boolean).join(":"), ...(draft.quoted ?? []).map((line) => `> ${line}`), textOf(draft)].join("\n"),
    );
    await vscode.env.clipboard.writeText(paragraphs.join("\n\n"));
    mention("Copied the comments");
  }

  private async deliver(owner: string, send: (drafts: Draft[]) => Promise<[title: string, delivery: string]>): Promise<boolean> {
    const drafts = this.of(owner);
    if (this.underWay.has(owner) || drafts.length === 0) return false;
    this.underWay.add(owner);
    try {
      const [title, delivery] = await send(drafts);
      if (delivery === "unconfirmed") throw new Error(`"${title}" gave no sign that it took the prompt. Look at its terminal.`);
      this.comments.remove(drafts);
      mention(`${delivery === "queued" ? "Queued for" : "Sent to"} ${title}`);
      return true;
    } catch (error) {
      this.keep(owner, messageOf(error));
      return false;
    } finally {
      this.underWay.delete(owner);
    }
  }

  private keep(owner: string, why: string): void {
    const drafts = this.of(owner);
    const { sidecar, starter } = this.parts;
    const canResume = sidecar.feed.sessions.get(owner)?.actions.includes("resume");
    tell("Warning", `${why} The comments are kept.`, [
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
