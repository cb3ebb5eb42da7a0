// Each picker gives `undefined` when the person backs out.
import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Session, Verbs } from "@protocol";
import type { Harness } from "./messages";
import { inBoardOrder } from "./order";
import { plain } from "./tell";

export async function pickFolder(): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length <= 1) return folders[0]?.uri.fsPath ?? homedir();
  return (await vscode.window.showWorkspaceFolderPick({ placeHolder: "Start the session in which folder?" }))?.uri.fsPath;
}

export async function pickHarness(harnesses: Promise<Harness[]>): Promise<string | undefined> {
  const items = harnesses.then((all) =>
    all
      .toSorted((a, b) => Number(b.installed) - Number(a.installed))
      .map(({ id, mark, label, installed, version, install }) => ({
        id,
        label: plain(`${mark} ${label}`),
        description: plain(installed ? (version ?? "") : `not installed: ${install}`),
      })),
  );
  return (await vscode.window.showQuickPick(items, { placeHolder: "Start which agent?" }))?.id;
}

/** The selected session comes first, so that Enter takes it. */
export async function pickSession(sessions: Session[], selected: string | null, placeHolder: string): Promise<string | undefined> {
  const items = inBoardOrder(sessions)
    .sort((a, b) => Number(b.id === selected) - Number(a.id === selected))
    .map(({ id, title, card }) => ({
      id,
      label: plain(`${card.mark} ${title}`),
      description: plain(`${card.status} · ${card.where}`),
    }));
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.id;
}

export async function pickMute(): Promise<{ params: Verbs["mute"]["params"]; done: string } | undefined> {
  const muteFor = (label: string, minutes: number) => ({
    label: `For ${label}`,
    params: { minutes },
    done: `Callboard is muted for ${label}`,
  });
  const unmute = { label: "Unmute", params: { off: true }, done: "Callboard is no longer muted" };
  const items = [muteFor("15 minutes", 15), muteFor("1 hour", 60), muteFor("8 hours", 480), unmute];
  return vscode.window.showQuickPick(items, { placeHolder: "Mute notifications from every session" });
}
