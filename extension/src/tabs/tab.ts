// One editor tab that shows one session. It reattaches by itself, and closing it only ever detaches.
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Session } from "@protocol";
import { escapeMarkup } from "../notifications";
import { isFocusMoving } from "../selection";
import type { Sidecar } from "../sidecar/sidecar";
import type { Colours, Theme } from "./colours";
import { Display } from "./display";
import { newTag, type Place } from "./layout";
import { Viewer } from "./viewer";

const FOCUS_REPORT = /^\x1b\[[IO]$/;
// Give the mouse back, so that the last lines can be selected, and hide the cursor.
const AFTER_THE_END = "\x1b[?1000;1002;1003;1004;2026;25l\x1b[0m";
// Keys typed during a short gap are delivered late. After a long one they could answer a dialog that nobody saw.
const BUFFERED_KEYS_TIMEOUT = 5000;
const FILE_LINK = /(?<=\x1b\]8;)[^;\x07\x1b]*;(file:[^\x07\x1b]*)/g;
const MOST_FILE_LINKS = 500;

export class Tab implements vscode.Pseudoterminal {
  /** The editor makes it from `options`. */
  terminal?: vscode.Terminal;
  readonly tag = newTag();
  size = { cols: 80, rows: 24 };
  session?: Session;
  /** Where the tab last was in the editor area. A tab that has only been in the panel has no place. */
  place?: Place;
  /** The session exists only for this tab. */
  temporary = false;
  /** The program has ended, or can't be shown. */
  over = false;
  closed = false;
  /** A copy that the editor has made of it, as for Split Editor, and has connected to nothing. */
  copy?: vscode.Terminal;
  /** The latest `file:` links that were taken out of its output. */
  readonly fileLinks = new Set<string>();

  private readonly renamed = new vscode.EventEmitter<string>();
  private readonly display = new Display((paused) => this.viewer?.setPaused(paused));
  readonly onDidChangeName = this.renamed.event;
  readonly onDidWrite = this.display.onWrite;

  private markReady = () => {};
  /** The tab knows its size and colours, or never will. */
  readonly ready = new Promise<void>((resolve) => (this.markReady = resolve));

  private ownTheme?: Theme;
  private viewer?: Viewer;
  private attached = false;
  private lost = false;
  private awaitsHost = false;
  /** A restore runs the program anew, and only the latest run is followed. */
  private runs = 0;
  private shouldClaim = false;
  private wasTypedIn = false;
  private bufferedKeys: { keys: string; at: number }[] = [];

  constructor(
    private readonly sidecar: Sidecar,
    private readonly colours: Colours,
    private name: string,
    private readonly onClose: () => unknown,
  ) {}

  get options(): vscode.ExtensionTerminalOptions {
    return { name: escapeMarkup(this.name) + this.tag, iconPath: new vscode.ThemeIcon("terminal"), pty: this, isTransient: true };
  }

  get theme(): Theme {
    return this.ownTheme ?? this.colours.theme;
  }

  /** Takes the session's latest row. The first call attaches, and so does one of a new run, or of a host that is back. */
  show(session: Session): void {
    const before = this.session;
    this.session = session;
    const isNewRun = session.state !== "ended" && (before?.state === "ended" || (before?.pid ?? session.pid) !== session.pid);
    if (!before || isNewRun || (this.awaitsHost && !session.stale)) void this.stayAttached(session.id);
    this.rename();
  }

  /** The person chose this tab, so the program should fit it. */
  claim(): void {
    if (this.attached) this.viewer?.claim();
    else this.shouldClaim = true;
    // An attach that was refused is worth another try.
    if (this.over && this.session && this.session.state !== "ended") void this.stayAttached(this.session.id);
  }

  /** The person's typing won't have caused the program's next end, so the tab stays open then. */
  expectRestart(): void {
    this.wasTypedIn = false;
  }

  async refreshTheme(): Promise<void> {
    this.ownTheme = await this.display.readTheme();
    if (this.ownTheme) this.colours.learn(this.ownTheme);
    if (this.attached) this.viewer?.recolour(this.theme);
  }

  /** xterm tells its colours only once it has been shown. */
  cameToFront(): void {
    if (!this.ownTheme) void this.ready.then(() => this.refreshTheme());
  }

  async detach(): Promise<void> {
    this.closed = true;
    this.markReady();
    await this.viewer?.detach();
  }

  open(dimensions?: vscode.TerminalDimensions): void {
    if (dimensions) this.setDimensions(dimensions);
    void Promise.race([this.refreshTheme(), sleep(5000)]).then(this.markReady);
  }

  close(): void {
    void this.detach();
    this.onClose();
  }

  setDimensions({ columns: cols, rows }: vscode.TerminalDimensions): void {
    if (cols === this.size.cols && rows === this.size.rows) return;
    this.size = { cols, rows };
    if (this.attached) this.viewer?.resize(this.size);
  }

  handleInput(keys: string): void {
    if (this.display.takeReply(keys) || this.over) return;
    // A digit right after Next Ask would answer the dialog that is being left.
    if (isFocusMoving() && /^[1-9]$/.test(keys)) return;
    if (!FOCUS_REPORT.test(keys)) this.wasTypedIn = true;
    if (this.attached) this.viewer?.type(keys);
    else this.bufferedKeys.push({ keys, at: Date.now() });
  }

  private async stayAttached(id: string): Promise<void> {
    const run = ++this.runs;
    this.awaitsHost = false;
    const isWanted = () => run === this.runs && !this.closed && !this.over;
    await this.ready;
    await this.viewer?.detach();
    this.over = this.attached = false;
    while (isWanted()) {
      const socket = await this.sidecar.openViewerSocket().catch(() => undefined);
      if (socket && isWanted()) {
        const { size, theme } = this;
        this.viewer = new Viewer(socket, { session: id, ...size, theme, claim: this.shouldClaim }, {
          attached: () => this.catchUp(size, theme),
          output: (text) => this.display.write(this.withoutWrongLinks(text)),
          ended: (exitCode) => this.end(exitCode),
          refused: (reason, code) => (code === "host_lost" ? this.awaitHost(reason) : this.finish(reason, true)),
        });
        await this.viewer.closed;
        this.attached = false;
      }
      socket?.destroy();
      if (!isWanted()) return;
      this.lost = true;
      this.rename();
      await sleep(250);
    }
  }

  /** The editor would open a `file:` link on the machine that shows the window. As plain text, its path is left for us to open. */
  private withoutWrongLinks(text: string): string {
    if (!this.session?.card.remote && !vscode.env.remoteName) return text;
    return text.replace(FILE_LINK, (_, address: string) => {
      this.fileLinks.delete(address);
      this.fileLinks.add(address);
      if (this.fileLinks.size > MOST_FILE_LINKS) this.fileLinks.delete(this.fileLinks.values().next().value!);
      return ";";
    });
  }

  /** Sends what changed while the attach was on its way. */
  private catchUp(size: Tab["size"], theme: Theme): void {
    if (size !== this.size) this.viewer?.resize(this.size);
    if (theme !== this.theme) this.viewer?.recolour(this.theme);
    for (const { keys, at } of this.bufferedKeys.splice(0)) {
      if (!this.lost || Date.now() - at < BUFFERED_KEYS_TIMEOUT) this.viewer?.type(keys);
    }
    this.attached = true;
    this.lost = this.shouldClaim = false;
    this.rename();
  }

  private end(exitCode: number | null): void {
    // Only an end that the person brought about closes the tab. Any other leaves its last lines to be read.
    if ((exitCode === 0 && this.wasTypedIn) || this.session?.stopsAt) this.terminal?.dispose();
    this.finish(exitCode === null ? "The program has ended." : `The program exited with code ${exitCode}.`, !!exitCode);
  }

  private awaitHost(reason: string): void {
    this.runs++;
    this.lost = this.awaitsHost = true;
    this.showLastLine(reason, true);
  }

  private finish(message: string, failed: boolean): void {
    this.over = true;
    this.lost = false;
    this.showLastLine(message, failed);
    // The feed may have removed the session before this connection reported its end.
    if (this.session && !this.sidecar.feed.sessions.has(this.session.id)) this.terminal?.dispose();
  }

  private showLastLine(message: string, failed: boolean): void {
    const words = message.replace(/\p{Cc}/gu, " ");
    this.display.write(`${AFTER_THE_END}\r\n\x1b[${failed ? "7;31" : "7"}m * \x1b[0m ${words}\x1b[K\r\n`);
    this.rename();
    void this.viewer?.detach();
  }

  private rename(): void {
    if (!this.session) return;
    const { card, title, state, stale } = this.session;
    const isAtRest = card.tone === "none" && state !== "ended";
    const status = this.lost || stale ? "Disconnected" : isAtRest ? "" : card.status;
    const name = `${card.mark} ${title}${status && ` · ${status}`}`;
    if (name === this.name) return;
    this.name = name;
    // The editor drops a new name that comes before it has opened the terminal.
    void this.ready.then(() => this.renamed.fire(this.options.name));
  }
}
