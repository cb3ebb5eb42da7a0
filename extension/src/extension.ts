// Wires the parts together. The sidecar does the thinking: this side only shows its feed and calls its verbs.
import * as vscode from "vscode";
import { Actions } from "./actions";
import { registerCommands } from "./commands";
import type { Contributes } from "./commands/harnesses";
import { showCounts } from "./counts";
import { Doctor } from "./doctor";
import { Documents } from "./documents";
import { keepDraftsIn } from "./drafts";
import { provideHostFiles } from "./host-files";
import { followLink } from "./links";
import { log } from "./log";
import { showMute } from "./mute";
import { Previews } from "./pages/previews";
import { registerProjects } from "./projects/commands";
import { Selection } from "./selection";
import { registerSetup } from "./setup";
import { Launcher } from "./sidecar/launcher";
import { Sidecar } from "./sidecar/sidecar";
import { Starter } from "./starter";
import { registerPaths } from "./tabs/paths";
import { Tabs } from "./tabs/tabs";
import { attempt } from "./tell";
import { registerTrackers } from "./trackers";
import { Views } from "./views";
import { joinAsWindow } from "./window";

export function activate(context: vscode.ExtensionContext): void {
  const { version, contributes } = context.extension.packageJSON as { version: string; contributes: Contributes };
  keepDraftsIn(context.workspaceState);
  const launcher = new Launcher(context.asAbsolutePath("dist/python"));
  const sidecar = new Sidecar(launcher, version);
  const tabs = new Tabs(sidecar, context);
  const documents = new Documents(launcher, sidecar, context);
  const selection = new Selection(context.workspaceState);
  const previews = new Previews(sidecar, context);
  const views = new Views(context, sidecar, selection, previews, new Doctor(launcher), () => actions);
  const actions: Actions = new Actions(sidecar, tabs, selection, views);
  const starter = new Starter(sidecar, tabs, selection, actions);
  const hostFiles = provideHostFiles(sidecar, context);
  const parts = { sidecar, tabs, selection, actions, starter, documents, previews };

  context.subscriptions.push(
    sidecar,
    ...registerCommands(parts, contributes),
    ...registerProjects(parts, views, hostFiles, context.workspaceState),
    ...registerSetup(context, launcher, sidecar),
    ...registerTrackers(parts),
    ...showCounts(sidecar),
    ...showMute(sidecar),
    ...joinAsWindow(sidecar, tabs, selection, views, actions),
    registerPaths(sidecar, tabs, hostFiles),
    tabs.onFront((id) => id && selection.set(id)),
    tabs.onClosedByHand(({ session, temporary }) => attempt(() => actions.tabClosed(session, temporary))),
    vscode.window.registerUriHandler({ handleUri: (uri) => attempt(() => followLink(uri, sidecar, actions, starter)) }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("callboard.pythonPath")) sidecar.connect();
    }),
    log,
  );
}
