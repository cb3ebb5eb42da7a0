// Wires the parts together. The sidecar does the thinking: this side only shows its feed and calls its verbs.
import * as vscode from "vscode";
import { Actions } from "./actions";
import { registerCommands } from "./commands";
import { showCounts } from "./counts";
import { followLink } from "./links";
import { log } from "./log";
import { reportPresence, showNotice } from "./notices";
import { Selection } from "./selection";
import { Launcher } from "./sidecar/launcher";
import { Sidecar } from "./sidecar/sidecar";
import { Tabs } from "./tabs/tabs";
import { attempt } from "./tell";
import { View } from "./view";

export function activate(context: vscode.ExtensionContext): void {
  const { version } = context.extension.packageJSON as { version: string };
  const sidecar = new Sidecar(new Launcher(context.asAbsolutePath("dist/python")), version);
  const tabs = new Tabs(sidecar, context);
  const selection = new Selection();
  const board = new View("board", context, sidecar, selection, () => actions);
  const session = new View("session", context, sidecar, selection, () => actions);
  const actions: Actions = new Actions(sidecar, tabs, selection, { board, session });

  context.subscriptions.push(
    sidecar,
    ...registerCommands(actions, sidecar, selection),
    ...showCounts(sidecar, board),
    ...reportPresence(sidecar, tabs),
    sidecar.onNotice((notice) => showNotice(notice, actions)),
    tabs.onFront((id) => id && selection.set(id)),
    tabs.onClosedByHand((closed) => attempt(() => actions.tabClosed(closed))),
    vscode.window.registerUriHandler({ handleUri: (uri) => attempt(() => followLink(uri, sidecar, actions)) }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("callboard.pythonPath")) sidecar.connect();
    }),
    log,
  );
}
