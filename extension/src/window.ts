// Tells the sidecar what this window shows, and opens the tabs and notices that the sidecar asks for.
import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import type { Notifications } from "@protocol";
import { messageOf } from "../views/shared/failures";
import type { Parts } from "./commands/table";
import { Notices } from "./notices";
import { logFailure } from "./notifications";
import type { Views } from "./views";

const windowId = `w${randomBytes(3).toString("hex")}`;

export function joinAsWindow({ sidecar, tabs, selection, actions }: Parts, views: Views): vscode.Disposable[] {
  const notices = new Notices(sidecar.feed, views, actions);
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
      reading: views.reading,
      tabs: tabs.inOrder.map(({ id, viewColumn }) => ({ session: id, group: viewColumn ?? 0 })),
    };
    const before = reported;
    reported = sidecar.connected ? JSON.stringify(params) : "";
    if (reported && reported !== before) sidecar.call("window/update", params).catch(logFailure);
  };

  const open = async ({ ticket, session, ...opening }: Notifications["window/open"]) => {
    const error = await tabs.open(session, opening).then(() => null, messageOf);
    if (sidecar.connected) await sidecar.call("window/opened", { ticket, error });
  };

  return [
    sidecar.onConnectionChange(report),
    tabs.onLayout(report),
    selection.onChange(report),
    views.onShownOrHidden(report),
    ...[sidecar.feed.onChange, selection.onChange, views.onShownOrHidden].map((on) => on(() => notices.hideOutdated())),
    vscode.window.onDidChangeWindowState(report),
    vscode.workspace.onDidChangeWorkspaceFolders(report),
    vscode.workspace.onDidGrantWorkspaceTrust(report),
    sidecar.on("window/open", (request) => open(request).catch(logFailure)),
    sidecar.on("notice/show", (notice) => notices.show(notice)),
  ];
}
