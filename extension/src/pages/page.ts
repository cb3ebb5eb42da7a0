// The host's side of one webview: keeps its copy of the feed current, and carries out its requests.
import * as vscode from "vscode";
import type { Ask, Session } from "@protocol";
import { pagesOfMenus } from "../commands/table";
import type { Delta, Failure, FromView, Outcome, Requests, Surroundings, ToView, Wish } from "../messages";
import type { Feed } from "../sidecar/feed";
import { attempt, tellFailure } from "../tell";
import type { Kept } from "./kept";
import type { TypedTexts } from "./typed";
import { addDictated, clearSentDraft } from "./unfinished";

/** What all pages share. */
export interface Backstage {
  assets: vscode.Uri;
  feed: Feed;
  kept: Kept;
  typed: TypedTexts;
  requests: Requests;
  pages: Set<Page>;
  surroundings(): Surroundings;
  /** Fired when a frame is shown or hidden. */
  shownOrHidden: vscode.EventEmitter<void>;
}

/** What changed since `sent`, which is brought up to date. The feed replaces a row whole, so identity tells. */
function delta<Row>(sent: Map<string, Row>, current: Map<string, Row>): Delta<Row> {
  const put = [...current].filter(([key, row]) => sent.get(key) !== row);
  const drop = [...sent.keys()].filter((key) => !current.has(key));
  put.forEach(([key, row]) => sent.set(key, row));
  drop.forEach((key) => sent.delete(key));
  return { put, drop };
}

let pagesMade = 0;

export class Page {
  private readonly number = ++pagesMade;
  /** What the page has. There is no page while its frame is hidden, and a new one starts from nothing. */
  private sent?: { sessions: Map<string, Session>; asks: Map<string, Ask>; surroundings: Map<string, string> };
  /** One update is on its way at a time, so a slow page skips changes and never falls behind. */
  private line: "free" | "busy" | "more due" = "free";
  private wish?: Wish;
  /** The session that the page's microphone is open for. */
  private dictatingTo: string | null = null;

  constructor(
    readonly frame: vscode.WebviewView | vscode.WebviewPanel,
    name: string,
    private readonly backstage: Backstage,
  ) {
    const { webview } = frame;
    const onShownOrHidden = "onDidChangeViewState" in frame ? frame.onDidChangeViewState : frame.onDidChangeVisibility;
    onShownOrHidden(() => frame.visible || this.forget());
    onShownOrHidden(() => backstage.shownOrHidden.fire());
    frame.onDidDispose(() => {
      backstage.pages.delete(this);
      pagesOfMenus.delete(this.number);
      this.forget();
    });
    webview.onDidReceiveMessage((message: FromView) => this.receive(message));
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [backstage.assets] };
    webview.html = skeleton(webview, backstage.assets, name, "onDidChangeViewState" in frame, this.number);
    backstage.pages.add(this);
    pagesOfMenus.set(this.number, {
      showFailure: (failure) => this.showFailure(failure),
      focus: () => ("reveal" in frame ? frame.reveal() : vscode.commands.executeCommand(`${frame.viewType}.focus`)),
    });
  }

  /** It is granted as soon as there is a page. */
  ask(wish: Wish): void {
    this.wish = wish;
    this.update();
  }

  update(): void {
    const { sent, backstage } = this;
    if (!sent) return;
    this.line = this.line === "free" ? "busy" : "more due";
    if (this.line === "more due") return;
    const [sessions, asks] = [delta(sent.sessions, backstage.feed.sessions), delta(sent.asks, backstage.feed.asks)];
    const now = backstage.surroundings();
    const words = new Map(Object.entries(now).map(([name, value]) => [name, JSON.stringify(value)]));
    const changed = delta(sent.surroundings, words).put.map(([name]) => [name, now[name as keyof Surroundings]] as const);
    // The wish goes first, so that the page never counts a move that it has yet to make.
    if (this.wish) this.post({ type: "wish", wish: this.wish });
    this.post({ type: "update", changed: Object.fromEntries(changed), sessions, asks });
    this.wish = undefined;
  }

  /** Where the person last acted in it, or by a notification if it is hidden. */
  showFailure(failure: Failure): void {
    if (this.sent) this.post({ type: "failure", failure });
    else tellFailure(failure);
  }

  post(message: ToView): void {
    if (this.sent) void this.frame.webview.postMessage(message);
  }

  private async receive(message: FromView): Promise<void> {
    const { kept, pages, requests } = this.backstage;
    if (message.type === "ready") {
      this.forget();
      this.sent = { sessions: new Map(), asks: new Map(), surroundings: new Map() };
      this.post({ type: "kept", values: kept.values() });
      this.update();
    } else if (message.type === "updated") {
      const isDue = this.line === "more due";
      this.line = "free";
      if (isDue) this.update();
    } else if (message.type === "keep") {
      kept.set(message.key, message.value);
      for (const page of pages) if (page !== this) page.post({ type: "kept", values: [[message.key, message.value]] });
      this.backstage.typed.changed(message.key);
    } else {
      const { name, args, serial } = message;
      const [verb, dictatedTo] = [name === "read" && args[0], this.dictatingTo];
      if (verb === "dictation/start") this.dictatingTo = this.backstage.surroundings().selected;
      if (verb === "dictation/stop" || verb === "dictation/cancel") this.dictatingTo = null;
      const carryOut = requests as Record<keyof Requests, (...args: unknown[]) => unknown>;
      const asker = this.sent;
      let failure: Failure | undefined;
      const result = await attempt(() => carryOut[name](...args), (found) => (failure = found));
      // The page that asked may have been thrown away meanwhile.
      if (asker && this.sent === asker) this.post({ type: "reply", serial, result, failure });
      else if (failure) tellFailure(failure);
      else if (name === "send") clearSentDraft(this.backstage, args[0] as string, args[1] as string);
      else if (verb === "dictation/stop" && dictatedTo) addDictated(this.backstage, dictatedTo, result as Outcome<unknown>);
    }
  }

  private forget(): void {
    this.sent = undefined;
    this.line = "free";
    if (this.dictatingTo) void this.receive({ type: "request", serial: 0, name: "read", args: ["dictation/stop", {}] });
  }
}

/** No inline script or style, no connection and no frame. Images are only the sidecar's thumbnails. */
function skeleton(webview: vscode.Webview, assets: vscode.Uri, name: string, inTab: boolean, number: number): string {
  const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  const own = webview.cspSource;
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none';
          script-src ${own}; style-src ${own}; font-src ${own}; img-src data:">
        <title>Callboard</title>
        <link rel="stylesheet" href="${asset(`${name}.css`)}">
      </head>
      <body data-in="${inTab ? "tab" : "sidebar"}" data-vscode-context='{"preventDefaultContextMenuItems": true, "callboardPage": ${number}}'>
        <main id="${name}"></main>
        <script src="${asset(`${name}.js`)}"></script>
      </body>
    </html>`;
}
