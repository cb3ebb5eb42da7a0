// The extension's webviews, and what they share.
import * as vscode from "vscode";
import type { Actions } from "./actions";
import { register } from "./commands/table";
import type { Doctor } from "./doctor";
import { NOTIFICATIONS, type Notification } from "./messages";
import { moves } from "./moves";
import { HeldAnswers } from "./pages/held";
import { Kept } from "./pages/kept";
import type { Backstage, Page } from "./pages/page";
import type { Previews } from "./pages/previews";
import { requestsOf, viewSettings } from "./pages/requests";
import { TypedTexts } from "./pages/typed";
import type { Selection } from "./selection";
import type { Sidecar } from "./sidecar/sidecar";
import { attempt, tellFailure } from "./tell";
import { View } from "./view";
import { otherWindows } from "./other-windows";

const FAR_AWAY = /^(ssh-remote|tunnel|codespaces|dev-container|attached-container)$/;

/** Cursor keeps the right sidebar for itself, and would leave the Session view at the foot of the explorer. */
async function placeSessionView(memory: vscode.Memento): Promise<void> {
  const container = "workbench.view.extension.callboard";
  // Only once, since the person may then move it elsewhere.
  if (memory.get("sessionViewMoved") || (await vscode.commands.getCommands()).includes(`${container}-session`)) return;
  await vscode.commands.executeCommand("vscode.moveViews", { viewIds: ["callboard.session"], destinationId: container });
  await memory.update("sessionViewMoved", true);
}

/** In its very first window the editor opens the chat, and then learns that it is off. The empty pane bears our title. */
async function fillEmptyChatPane(memory: vscode.Memento): Promise<void> {
  if (memory.get("hasHadWindow")) return;
  await memory.update("hasHadWindow", true);
  const settings = vscode.workspace.getConfiguration();
  if (!settings.get("chat.disableAIFeatures") || settings.get("workbench.secondarySideBar.defaultVisibility") === "hidden") return;
  await vscode.commands.executeCommand("callboard.session.focus", { preserveFocus: true });
}

export class Views {
  readonly board: View;
  readonly session: View;
  readonly held: HeldAnswers;
  private readonly backstage: Backstage;

  private readonly shownOrHidden = new vscode.EventEmitter<void>();
  readonly onShownOrHidden = this.shownOrHidden.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    sidecar: Sidecar,
    private readonly selection: Selection,
    previews: Previews,
    doctor: Doctor,
    actions: () => Actions,
  ) {
    const { feed } = sidecar;
    const held = (this.held = new HeldAnswers(feed, (failure, id) => {
      const { page } = id === this.reading ? this.session : this.board;
      if (page) page.showFailure(failure);
      else tellFailure(failure);
    }));
    const kept = new Kept(context.workspaceState);
    const typed: TypedTexts = new TypedTexts(kept, feed, (key, value) => {
      kept.set(key, value);
      pages.forEach((page) => page.post({ type: "kept", values: [[key, value]] }));
    });
    let settings = viewSettings();
    const elsewhere = () =>
      [...feed.sessions.values()].map((session) => [session.id, otherWindows(session).join(", ")] as const).filter(([, names]) => names);
    const { pages } = (this.backstage = {
      assets: vscode.Uri.joinPath(context.extensionUri, "dist", "views"),
      feed,
      kept,
      typed,
      shownOrHidden: this.shownOrHidden,
      requests: requestsOf(sidecar, actions, held, typed, previews, doctor),
      pages: new Set<Page>(),
      surroundings: () => ({
        link: sidecar.link,
        selected: selection.id,
        reading: this.reading,
        moves: moves.ended,
        lost: Object.fromEntries(feed.lost),
        held: held.all,
        elsewhere: Object.fromEntries(elsewhere()),
        settings,
        nearby: !FAR_AWAY.test(vscode.env.remoteName ?? ""),
        folder: vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? null,
        trusted: vscode.workspace.isTrusted,
      }),
    });
    this.board = this.tab("board", "Board");
    this.session = this.tab("session", "Session");
    const doctorView = this.tab("doctor", "Doctor");

    void attempt(() => placeSessionView(context.globalState).then(() => fillEmptyChatPane(context.globalState)));

    const update = () => pages.forEach((page) => page.update());
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider("callboard.board", this.board),
      vscode.window.registerWebviewViewProvider("callboard.session", this.session),
      ...register({
        openBoardTab: () => this.board.openTab(),
        openSessionTab: () => this.session.openTab(),
        doctor: () => doctorView.openTab(),
        boardSettings: () => this.board.show({ on: "settings" }),
      }),
      feed.onChange(() => typed.rescue()),
      ...[feed.onChange, sidecar.onLink, selection.onChange, held.onChange, this.onShownOrHidden].map((on) => on(update)),
      vscode.workspace.onDidGrantWorkspaceTrust(update),
      vscode.workspace.onDidChangeWorkspaceFolders(update),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (!change.affectsConfiguration("callboard")) return;
        settings = viewSettings();
        update();
      }),
      sidecar.onNotification(({ name, params }) => {
        if (!NOTIFICATIONS.includes(name as Notification)) return;
        pages.forEach((page) => page.post({ type: "notification", name: name as Notification, params }));
      }),
    );
  }

  /** The session that a Session view in sight shows. */
  get reading(): string | null {
    return this.session.visible ? this.selection.id : null;
  }

  /** A view of `extension/views/NAME/`, which can open as an editor tab. */
  tab(name: string, title: string): View {
    return new View(name, title, this.context, this.backstage);
  }
}
