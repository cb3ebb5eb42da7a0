// One view, in its sidebar, as an editor tab, or both.
import * as vscode from "vscode";
import type { Wish } from "./messages";
import { moves } from "./moves";
import { Page, type Backstage } from "./pages/page";

export class View implements vscode.WebviewViewProvider, vscode.WebviewPanelSerializer {
  private sidebar?: Page;
  private tab?: { page: Page; panel: vscode.WebviewPanel };
  private wish?: Wish;

  constructor(
    private readonly name: string,
    private readonly title: string,
    private readonly context: vscode.ExtensionContext,
    private readonly backstage: Backstage,
  ) {
    context.subscriptions.push(vscode.window.registerWebviewPanelSerializer(`callboard.${name}.tab`, this));
  }

  get visible(): boolean {
    return this.page !== undefined;
  }

  /** The one that is in sight, if any is. */
  get page(): Page | undefined {
    return [this.tab?.page, this.sidebar].find((page) => page?.frame.visible);
  }

  /** Shows the view, with the keyboard on this session. */
  reveal(id: string): Promise<void> {
    return this.show({ on: "session", id });
  }

  /** In its tab if that is in sight, and otherwise in its sidebar. */
  async show(wish: Wish): Promise<void> {
    const move = ++moves.begun;
    const tab = this.tab?.panel.visible ? this.tab : undefined;
    try {
      tab?.panel.reveal();
      // The editor does things in order, so its reply to any command tells that the tab has the keyboard.
      await (tab ? vscode.commands.executeCommand("noop") : vscode.commands.executeCommand(`callboard.${this.name}.focus`));
    } finally {
      moves.ended = Math.max(moves.ended, move);
      const page = tab?.page ?? this.sidebar;
      if (page) page.ask(wish);
      else this.wish = wish;
      for (const other of this.backstage.pages) if (other !== page) other.update();
    }
  }

  openTab(): void {
    if (this.tab) this.tab.panel.reveal();
    else this.adopt(vscode.window.createWebviewPanel(`callboard.${this.name}.tab`, this.title, vscode.ViewColumn.Active));
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.sidebar = new Page(view, this.name, this.backstage);
    view.onDidDispose(() => ((this.sidebar = undefined), this.backstage.shownOrHidden.fire()));
    this.backstage.shownOrHidden.fire();
    if (this.wish) this.sidebar.ask(this.wish);
    this.wish = undefined;
  }

  deserializeWebviewPanel(panel: vscode.WebviewPanel): Promise<void> {
    // The editor brings a background tab back only when it is shown, and by then there may be another.
    this.tab?.panel.dispose();
    return Promise.resolve(this.adopt(panel));
  }

  private adopt(panel: vscode.WebviewPanel): void {
    panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, "extension", "media", "callboard-tab.svg");
    this.tab = { page: new Page(panel, this.name, this.backstage), panel };
    panel.onDidDispose(() => ((this.tab = undefined), this.backstage.shownOrHidden.fire()));
    this.backstage.shownOrHidden.fire();
  }
}
