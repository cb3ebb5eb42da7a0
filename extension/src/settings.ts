import * as vscode from "vscode";
import type { Verbs } from "@protocol";

/** What `start` takes. The editor fills in the rest, and asks for a harness if nothing stands for one. */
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
