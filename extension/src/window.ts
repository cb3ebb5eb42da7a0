// This window as the sidecar knows it: it says what it shows, and opens the tabs that it is asked for.
import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import type { Notice, Notifications, Session } from "@protocol";
import type { Actions } from "./actions";
import { log, messageOf } from "./log";
import type { Sidecar } from "./sidecar/sidecar";
import type { Tabs } from "./tabs/tabs";
import { tell } from "./tell";

const windowId = `w${randomBytes(3).toString("hex")}`;

let others: Notifications["window/others"]["windows"] = [];

/** The names of the other windows that have a tab on it. */
export const otherWindows = ({ id }: Session) => others.filter(({ sessions }) => sessions.includes(id)).map(({ name }) => name);

export function joinAsWindow(sidecar: Sidecar, tabs: Tabs, actions: Actions): vscode.Disposable[] {
  let reported = "";
  const report = () => {
    const params = {
      id: windowId,
      name: vscode.workspace.name ?? "Untitled",
      scheme: vscode.env.uriScheme,
      folders: (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath),
      trusted: vscode.workspace.isTrusted,
      focused: vscode.window.state.focused,
      watching: tabs.front,
      tabs: tabs.inOrder.map(({ id, viewColumn }) => ({ session: id, group: viewColumn ?? 0 })),
    };
    const before = reported;
    reported = sidecar.connected ? JSON.stringify(params) : "";
    if (reported && reported !== before) sidecar.call("window/update", params).catch((error) => log.warn(messageOf(error)));
  };

  const open = async ({ ticket, session, ...opening }: Notifications["window/open"]) => {
    const error = await tabs.open(session, opening).then(() => null, messageOf);
    if (sidecar.connected) await sidecar.call("window/opened", { ticket, error });
  };

  return [
    sidecar.onLink(report),
    tabs.onLayout(report),
    vscode.window.onDidChangeWindowState(report),
    vscode.workspace.onDidChangeWorkspaceFolders(report),
    vscode.workspace.onDidGrantWorkspaceTrust(report),
    sidecar.on("window/open", (order) => open(order).catch((error) => log.warn(messageOf(error)))),
    sidecar.on("window/others", ({ windows }) => (others = windows)),
    sidecar.on("notice/show", (notice) => showNotice(notice, actions)),
  ];
}

function showNotice({ sessionId, title, text, askKey, choices }: Notice, actions: Actions): void {
  const answers = askKey
    ? choices.map(({ id, label }): [string, () => unknown] => [label, () => actions.answer({ key: askKey, choice: [id] })])
    : [];
  const show = () => (askKey ? actions.reveal(sessionId) : actions.goTo(sessionId));
  tell("Information", `${title}: ${text}`, [...answers, ["Show", show]]);
}
