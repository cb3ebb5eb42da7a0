import * as vscode from "vscode";

interface Settings {
  pythonPath: string;
  closingTab: "stop" | "detach";
  arguments: Partial<Record<string, string[]>>;
}

/** The manifest gives each setting a default, so there is always a value. */
export const setting = <Name extends keyof Settings>(name: Name) =>
  vscode.workspace.getConfiguration("callboard").get(name) as Settings[Name];
