// The editor's xterm, which an extension can only write to and read from. It reports neither how far it has
// drawn nor its colours, so we ask with terminal queries, and don't pass the replies to the program.
import * as vscode from "vscode";
import type { Theme } from "./colours";

const STATUS_QUERY = "\x1b[5n";
const STATUS_REPLY = "\x1b[0n";
const COLOUR_REPLY = /^\x1b\](10|11|4;\d+);rgb:(\w\w)\w*\/(\w\w)\w*\/(\w\w)\w*(?:\x1b\\|\x07)$/;
const COLOUR_SLOTS = ["10", "11", ...Array.from({ length: 16 }, (_, index) => `4;${index}`)];

const ACKNOWLEDGE_EVERY = 32 * 1024;
const MOST_UNDRAWN = 512 * 1024;

export class Display {
  private readonly written = new vscode.EventEmitter<string>();
  readonly onWrite = this.written.event;

  /** What to do at each status reply. xterm answers in order. */
  private readonly awaited: (() => void)[] = [];
  private readonly colours = new Map<string, string>();
  private sinceQuery = 0;
  private undrawn = 0;

  constructor(private readonly setPaused: (paused: boolean) => void) {}

  /** `text` must end between escape sequences, since a query may follow it. */
  write(text: string): void {
    this.written.fire(text);
    this.sinceQuery += text.length;
    if (this.sinceQuery < ACKNOWLEDGE_EVERY) return;
    const length = this.sinceQuery;
    this.sinceQuery = 0;
    this.addUndrawn(length);
    void this.drawn().then(() => this.addUndrawn(-length));
  }

  /** Gives `undefined` if the terminal has never been shown. */
  async readTheme(): Promise<Theme | undefined> {
    this.written.fire(COLOUR_SLOTS.map((slot) => `\x1b]${slot};?\x1b\\`).join(""));
    await this.drawn();
    const [foreground, background, ...palette] = COLOUR_SLOTS.map((slot) => this.colours.get(slot) ?? "");
    return foreground && background && palette.every(Boolean) ? { foreground, background, palette } : undefined;
  }

  /** Whether `input` was a reply to one of our queries. */
  takeReply(input: string): boolean {
    if (this.awaited.length === 0) return false;
    const [colour, slot = "", ...channels] = COLOUR_REPLY.exec(input) ?? [];
    if (colour) this.colours.set(slot, `#${channels.join("")}`);
    else if (input === STATUS_REPLY) this.awaited.shift()?.();
    else return false;
    return true;
  }

  private drawn(): Promise<void> {
    return new Promise((resolve) => {
      this.awaited.push(resolve);
      this.written.fire(STATUS_QUERY);
    });
  }

  private addUndrawn(length: number): void {
    this.undrawn += length;
    this.setPaused(this.undrawn > MOST_UNDRAWN);
  }
}
