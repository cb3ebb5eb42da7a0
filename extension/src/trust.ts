// An agent runs what its folder says, so none starts in a workspace that the person has not trusted.
import * as vscode from "vscode";
import { refusal } from "./failures";

export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw refusal("untrusted", "Trust this workspace before you start a session in it.");
}
