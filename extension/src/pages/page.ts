// The host's side of one webview. It sends the page the feed's changes, and carries out its requests.
import * as vscode from "vscode";
import type { Ask, Session } from "@protocol";
import type { AskTexts } from "../../views/shared/ask-texts";
import type { Feed } from "../../views/shared/feed";
import type { Delta, Failure, FocusRequest, FromView, Outcome, Requests, ToView, WindowState } from "../../views/shared/messages";
import { addDictated, clearSentDraft } from "../../views/shared/reply";
import type { SavedState } from "../../views/shared/saved-state";
import { attempt, showFailureMessage } from "../notifications";

/** What all pages share. */
export interface PageServices {
  assets: vscode.Uri;
  feed: Feed;
  saved: SavedState;
  askTexts: AskTexts;
  requests: () => Requests;
  windowState(): WindowState;
  /** Fired when a frame is shown or hidden. */
  shownOrHidden: vscode.EventEmitter<void>;
}

/** Gives what changed since `sent`, and updates `sent`. The feed replaces a row whole, so identity shows a change. */
function delta<Row>(sent: Map<string, Row>, current: Map<string, Row>): Delta<Row> {
  const put = [...current].filter(([key, row]) => sent.get(key) !== row);
  const drop = [...sent.keys()].filter((key) => !current.has(key));
  put.forEach(([key, row]) => sent.set(key, row));
  drop.forEach((key) => sent.delete(key));
  return { put, drop };
}

let pagesMade = 0;

export class Page {
  /** All pages of the window, each by the number that its context menus pass along. */
  static readonly open = new Map<number, Page>();

  private readonly number = ++pagesMade;
  /** What the page has been sent. A hidden frame has no page, and a new page starts from nothing. */
  private sent?: { sessions: Map<string, Session>; asks: Map<string, Ask>; windowState: Map<string, string> };
  /** One update is on its way at a time, so a slow page skips changes and never falls behind. */
  private updateState: "free" | "busy" | "more due" = "free";
  private focusRequest?: FocusRequest;
  /** The session that the page's microphone is open for. */
  private dictatingTo: string | null = null;

  constructor(
    readonly frame: vscode.WebviewView | vscode.WebviewPanel,
    name: string,
    private readonly services: PageServices,
  ) {
    const { webview } = frame;
    const onShownOrHidden = "onDidChangeViewState" in frame ? frame.onDidChangeViewState : frame.onDidChangeVisibility;
    onShownOrHidden(() => frame.visible || this.forget());
    onShownOrHidden(() => services.shownOrHidden.fire());
    frame.onDidDispose(() => {
      Page.open.delete(this.number);
      this.forget();
    });
    webview.onDidReceiveMessage((message: FromView) => this.receive(message));
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [services.assets] };
    webview.html = skeleton(webview, services.assets, name, "onDidChangeViewState" in frame, this.number);
    Page.open.set(this.number, this);
  }

  focus(): unknown {
    return "reveal" in this.frame ? this.frame.reveal() : vscode.commands.executeCommand(`${this.frame.viewType}.focus`);
  }

  /** The request waits until the page has loaded. */
  requestFocus(focusRequest: FocusRequest): void {
    this.focusRequest = focusRequest;
    this.update();
  }

  update(): void {
    const { sent, services } = this;
    if (!sent) return;
    this.updateState = this.updateState === "free" ? "busy" : "more due";
    if (this.updateState === "more due") return;
    const [sessions, asks] = [delta(sent.sessions, services.feed.sessions), delta(sent.asks, services.feed.asks)];
    const now = services.windowState();
    const words = new Map(Object.entries(now).map(([name, value]) => [name, JSON.stringify(value)]));
    const changed = delta(sent.windowState, words).put.map(([name]) => [name, now[name as keyof WindowState]] as const);
    // The request goes first, so that the page never counts a focus move that it has yet to make.
    if (this.focusRequest) this.post({ type: "focus", focusRequest: this.focusRequest });
    this.post({ type: "update", changed: Object.fromEntries(changed), sessions, asks });
    this.focusRequest = undefined;
  }

  /** Shows it where the person last acted in the page, or as a notification if the page is hidden. */
  readonly showFailure = (failure: Failure): void => {
    if (this.sent) this.post({ type: "failure", failure });
    else showFailureMessage(failure);
  };

  post(message: ToView): void {
    if (this.sent) void this.frame.webview.postMessage(message);
  }

  private async receive(message: FromView): Promise<void> {
    const { saved, askTexts, requests } = this.services;
    if (message.type === "ready") {
      this.forget();
      this.sent = { sessions: new Map(), asks: new Map(), windowState: new Map() };
      this.post({ type: "saved", values: saved.values() });
      this.update();
    } else if (message.type === "updated") {
      const isDue = this.updateState === "more due";
      this.updateState = "free";
      if (isDue) this.update();
    } else if (message.type === "save") {
      saved.set(message.key, message.value);
      for (const page of Page.open.values()) if (page !== this) page.post({ type: "saved", values: [[message.key, message.value]] });
      askTexts.changed(message.key);
    } else {
      const { name, args, serial } = message;
      const [verb, dictatedTo] = [name === "read" && args[0], this.dictatingTo];
      if (verb === "dictation/start") this.dictatingTo = this.services.windowState().selected;
      if (verb === "dictation/stop" || verb === "dictation/cancel") this.dictatingTo = null;
      const carryOut = requests() as Record<keyof Requests, (...args: unknown[]) => unknown>;
      const asker = this.sent;
      let failure: Failure | undefined;
      const result = await attempt(() => carryOut[name](...args), (found) => (failure = found));
      // The page that asked may have been closed meanwhile.
      if (asker && this.sent === asker) this.post({ type: "reply", serial, result, failure });
      else if (failure) showFailureMessage(failure);
      else if (name === "send") clearSentDraft(saved, askTexts, args[0] as string, args[1] as string);
      else if (verb === "dictation/stop" && dictatedTo) addDictated(saved, dictatedTo, result as Outcome<unknown>);
    }
  }

  private forget(): void {
    this.sent = undefined;
    this.updateState = "free";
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
