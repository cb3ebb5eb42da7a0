// Wires the parts together. The sidecar decides; the extension shows its feed and calls its verbs.
import * as vscode from "vscode";
import { Actions } from "./actions";
import { registerCommands } from "./commands";
import type { Contributes } from "./commands/harnesses";
import type { Parts } from "./commands/table";
import { Doctor } from "./doctor";
import { Documents } from "./documents";
import { saveDraftsIn } from "./drafts";
import { followLink } from "./links";
import { attempt, log } from "./notifications";
import { Previews } from "./pages/previews";
import { registerProjects } from "./projects/commands";
import { Selection } from "./selection";
import { registerSetup } from "./setup";
import { Launcher } from "./sidecar/launcher";
import { Sidecar } from "./sidecar/sidecar";
import { Starter } from "./starter";
import { showCounts, showMute } from "./status-bar";
import { registerPaths } from "./tabs/paths";
import { Tabs } from "./tabs/tabs";
import { Views } from "./views";
import { joinAsWindow } from "./window";

export function activate(context: vscode.ExtensionContext): void {
  const { version, contributes } = context.extension.packageJSON as { version: string; contributes: Contributes };
  saveDraftsIn(context.workspaceState);
  const launcher = new Launcher(context.asAbsolutePath("dist/python"));
  const sidecar = new Sidecar(launcher, version);
  const tabs = new Tabs(sidecar, context);
  const documents = new Documents(launcher, sidecar, context);
  const selection = new Selection(context.workspaceState);
  const previews = new Previews(sidecar, context);
  const views = new Views(context, sidecar, selection, new Doctor(launcher), () => parts);
  const actions = new Actions(sidecar, tabs, selection, views);
  const starter = new Starter(sidecar, tabs, selection, actions);
  const parts: Parts = { sidecar, tabs, selection, actions, starter, documents, previews };

  context.subscriptions.push(
    sidecar,
    ...registerCommands(parts, contributes),
    ...registerProjects(parts, views, context.workspaceState),
    ...registerSetup(context, launcher, sidecar),
    ...showCounts(sidecar),
    ...showMute(sidecar),
    ...joinAsWindow(parts, views),
    registerPaths(parts),
    tabs.onFront((id) => id && selection.set(id)),
    tabs.onClosedByHand(({ session, temporary }) => attempt(() => actions.tabClosed(session, temporary))),
    vscode.window.registerUriHandler({ handleUri: (uri) => attempt(() => followLink(uri, parts)) }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("callboard.pythonPath")) sidecar.connect();
    }),
    log,
  );
}
