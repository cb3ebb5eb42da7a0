// This window as the sidecar knows it: it says what it shows, and opens the tabs that it is asked for.
import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import type { Notifications } from "@protocol";
import type { Actions } from "./actions";
import { log, messageOf } from "./log";
import { Notices } from "./notices";
import { setOtherWindows } from "./other-windows";
import type { Selection } from "./selection";
import type { Sidecar } from "./sidecar/sidecar";
import type { Tabs } from "./tabs/tabs";
import type { Views } from "./views";

const windowId = `w${randomBytes(3).toString("hex")}`;

export function joinAsWindow(sidecar: Sidecar, tabs: Tabs, selection: Selection, views: Views, actions: Actions): vscode.Disposable[] {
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
    if (reported && reported !== before) sidecar.call("window/update", params).catch((error) => log.warn(messageOf(error)));
  };

  const open = async ({ ticket, session, ...opening }: Notifications["window/open"]) => {
    const error = await tabs.open(session, opening).then(() => null, messageOf);
    if (sidecar.connected) await sidecar.call("window/opened", { ticket, error });
  };

  return [
    sidecar.onLink(report),
    tabs.onLayout(report),
    selection.onChange(report),
    views.onShownOrHidden(report),
    ...[sidecar.feed.onChange, selection.onChange, views.onShownOrHidden].map((on) => on(() => notices.tidy())),
    vscode.window.onDidChangeWindowState(report),
    vscode.workspace.onDidChangeWorkspaceFolders(report),
    vscode.workspace.onDidGrantWorkspaceTrust(report),
    sidecar.on("window/open", (order) => open(order).catch((error) => log.warn(messageOf(error)))),
    sidecar.on("window/others", ({ windows }) => setOtherWindows(windows)),
    sidecar.on("notice/show", (notice) => notices.show(notice)),
  ];
}
