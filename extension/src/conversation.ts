// A whole conversation as text to read.
import * as vscode from "vscode";
import type { Entry, Session } from "@protocol";
import type { Sidecar } from "./sidecar/sidecar";

const PAGE = 1000;
const LAST_LINES_OF_A_FAILURE = 8;

const clock = new Intl.DateTimeFormat(vscode.env.language, { dateStyle: "medium", timeStyle: "short" });
const indented = (text: string, by = "  ") => text.trimEnd().split("\n").map((line) => line && by + line);

/** What names its conversation for good: a session may be removed, or go on to another. */
export function conversationOf({ id, conversationId, host, card, work }: Session): string {
  if (!conversationId || !work?.counts?.all) return id;
  return card.remote ? `${host}:${conversationId}` : conversationId;
}

/** A page at a time, so that neither the sidecar nor the window is held up by a long one. */
export async function readConversation(sidecar: Sidecar, session: string): Promise<string> {
  const parts: string[] = [];
  let speaker = "";
  for (let after = ""; ; ) {
    const { entries, later, cameFrom, skipped } = await sidecar.call("log", { session, after, limit: PAGE });
    if (!after && cameFrom) parts.push(cameFrom);
    for (const listed of entries) {
      const isCutShort = listed.clipped && listed.role !== "tool";
      const entry = isCutShort ? (await sidecar.call("log", { session, at: listed.cursor })).entries[0]! : listed;
      const now = entry.role === "user" ? "You" : "Agent";
      if (now !== speaker || now === "You") parts.push(`\n${now}  ${entry.at ? clock.format(Date.parse(entry.at)) : ""}`.trimEnd());
      speaker = now;
      parts.push(linesOf(entry).join("\n"));
    }
    if (later) after = entries.at(-1)!.cursor;
    else return `${[...parts, ...skipped.map((what) => `\nSkipped in the transcript. ${what}.`)].join("\n").trim() || "Nothing has been said yet."}\n`;
  }
}

function linesOf({ role, kind, text, tool, detail, status, exitCode, added, removed, attachments }: Entry): string[] {
  if (role !== "tool") return [...indented(text), ...attachments.map(({ path, name }) => `  Attached: ${path ?? name}`)];
  const [first, ...others] = indented(text, "      ");
  const outcome = {
    done: kind === "edit" ? `(+${added} −${removed})` : "",
    failed: exitCode ? `(exit ${exitCode})` : "(failed)",
    declined: "(declined)",
    pending: "(no result yet)",
  }[status];
  const name = kind === "command" ? "$" : kind === "edit" ? "Edit" : tool;
  const output = status === "failed" && detail ? indented(detail, "      ").slice(-LAST_LINES_OF_A_FAILURE) : [];
  return [`  › ${name} ${first!.trimStart()}  ${outcome}`.trimEnd(), ...others, ...output];
}
