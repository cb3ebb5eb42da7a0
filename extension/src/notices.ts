// The sidecar picks the one window that tells the person. For that, each window says what it is showing.
import * as vscode from "vscode";
import type { Notice } from "@protocol";
import type { Actions } from "./actions";
import { log } from "./log";
import type { Sidecar } from "./sidecar/sidecar";
import type { Tabs } from "./tabs/tabs";
import { tell } from "./tell";

export function reportPresence(sidecar: Sidecar, tabs: Tabs): vscode.Disposable[] {
  const report = () => {
    if (!sidecar.connected) return;
    sidecar
      .call("window/update", { focused: vscode.window.state.focused, watching: tabs.front })
      .catch((error: Error) => log.warn(error.message));
  };
  return [sidecar.onLink(report), tabs.onFront(report), vscode.window.onDidChangeWindowState(report)];
}

export function showNotice({ sessionId, title, text, askKey, choices }: Notice, actions: Actions): void {
  const answers = askKey
    ? choices.map(({ id, label }): [string, () => unknown] => [label, () => actions.answer({ key: askKey, choice: [id] })])
    : [];
  const show = () => (askKey ? actions.reveal(sessionId) : actions.open(sessionId));
  tell("Information", `${title}: ${text}`, [...answers, ["Show", show]]);
}
