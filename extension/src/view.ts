// Hosts one of the two webviews: keeps its copy of the feed current, and carries out its requests.
import * as vscode from "vscode";
import type { Ask, Session } from "@protocol";
import type { Delta, FromView, Requests, ToView } from "./messages";
import type { Selection } from "./selection";
import type { Sidecar } from "./sidecar/sidecar";
import { attempt } from "./tell";

/** What changed since `sent`, which is brought up to date. The feed replaces a row whole, so identity tells. */
function delta<Row>(sent: Map<string, Row>, current: Map<string, Row>): Delta<Row> {
  const put = [...current].filter(([key, row]) => sent.get(key) !== row);
  const drop = [...sent.keys()].filter((key) => !current.has(key));
  put.forEach(([key, row]) => sent.set(key, row));
  drop.forEach((key) => sent.delete(key));
  return { put, drop };
}

export class View implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private badge?: vscode.ViewBadge;
  /** What the page has. There is no page while the view is hidden, and a new one starts from nothing. */
  private sent?: { sessions: Map<string, Session>; asks: Map<string, Ask> };
  private toReveal?: string;

  constructor(
    private readonly name: "board" | "session",
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly selection: Selection,
    private readonly requests: () => Requests,
  ) {
    context.subscriptions.push(
      vscode.window.registerWebviewViewProvider(`callboard.${name}`, this),
      ...[sidecar.feed.onChange, sidecar.onLink, selection.onChange].map((on) => on(() => this.update())),
    );
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Shows the view, with the keyboard on this session. */
  async reveal(id: string): Promise<void> {
    this.toReveal = id;
    await vscode.commands.executeCommand(`callboard.${this.name}.focus`);
    this.update();
  }

  setBadge(badge: vscode.ViewBadge): void {
    this.badge = badge;
    if (this.view) this.view.badge = badge;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const assets = vscode.Uri.joinPath(this.context.extensionUri, "dist", "views");
    const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
    const own = webview.cspSource;
    this.view = view;
    view.badge = this.badge;
    view.onDidChangeVisibility(() => view.visible || (this.sent = undefined));
    view.onDidDispose(() => (this.view = this.sent = undefined));
    webview.onDidReceiveMessage((message: FromView) => this.receive(message));
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none';
            script-src ${own}; style-src ${own}; font-src ${own}">
          <link rel="stylesheet" href="${asset("style.css")}">
        </head>
        <body data-vscode-context='{"preventDefaultContextMenuItems": true}'>
          <main id="${this.name}"></main>
          <script src="${asset(`${this.name}.js`)}"></script>
        </body>
      </html>`;
  }

  private async receive(message: FromView): Promise<void> {
    if (message.type === "ready") {
      this.sent = { sessions: new Map(), asks: new Map() };
      this.update();
    } else {
      const requests = this.requests() as Record<keyof Requests, (...args: unknown[]) => unknown>;
      const result = await attempt(() => requests[message.name](...message.args));
      this.post({ type: "reply", serial: message.serial, result });
    }
  }

  private update(): void {
    if (!this.sent) return;
    const { feed, link } = this.sidecar;
    const [sessions, asks] = [delta(this.sent.sessions, feed.sessions), delta(this.sent.asks, feed.asks)];
    this.post({ type: "update", link, selected: this.selection.id, sessions, asks });
    if (this.toReveal) this.post({ type: "reveal", id: this.toReveal });
    this.toReveal = undefined;
  }

  private post(message: ToView): void {
    void this.view?.webview.postMessage(message);
  }
}
