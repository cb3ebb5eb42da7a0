// What this window is set up with: its settings, folders, trust and environment.
import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Verbs } from "@protocol";
import { Refusal } from "../views/shared/failures";

/** The parameters of `start`. The editor fills in the rest, and asks for a harness if it needs one. */
export type Launch = Partial<Omit<Verbs["start"]["params"], "env">>;

interface Settings {
  pythonPath: string;
  closingTab: "stop" | "detach";
  defaultHarness: string;
  quickLaunch: (Launch & { label?: string })[];
  savedPrompts: Record<string, string>;
  arguments: Record<string, string[]>;
}

/** The manifest gives each setting a default, so there is always a value. */
export const setting = <Name extends keyof Settings>(name: Name) =>
  vscode.workspace.getConfiguration("callboard").get(name) as Settings[Name];

export const editSetting = (name: keyof Settings) => vscode.commands.executeCommand("workbench.action.openSettings", `callboard.${name}`);

/** For a verb's `usualArgs`. A known harness gets only its own, so that a mistake in another's can't refuse the call. */
export const usualArgs = (harness?: string | null) => (harness ? { [harness]: setting("arguments")[harness] ?? [] } : setting("arguments"));

/** The workspace folder of the active file, or else the first one. */
export function mainFolder(): string {
  const file = vscode.window.activeTextEditor?.document.uri;
  return ((file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0])?.uri.fsPath ?? homedir();
}

/** An agent runs what its folder says, so none starts in a workspace that the person has not trusted. */
export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Refusal("untrusted", "Trust this workspace before you start a session in it.");
}

// An editor opened from inside a session inherits that session's identity, and must not act with it.
const INHERITED_IDENTITY = ["CALLBOARD_TOKEN", "CALLBOARD_SESSION_ID"];

/** This window's environment, without that identity. */
export function environment(): Record<string, string> {
  const passedOn = Object.entries(process.env).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && !INHERITED_IDENTITY.includes(entry[0]),
  );
  return Object.fromEntries(passedOn);
}
