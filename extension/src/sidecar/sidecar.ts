// This window's connection to the sidecar, which mends itself for as long as the window lives.
import { watch, type FSWatcher } from "node:fs";
import type { Socket } from "node:net";
import * as path from "node:path";
import * as vscode from "vscode";
import { createMessageConnection, SocketMessageReader, SocketMessageWriter, type MessageConnection } from "vscode-jsonrpc/node";
import type { Notifications, Verbs } from "@protocol";
import { inPlainWords, refusal } from "../failures";
import { log, messageOf } from "../log";
import type { Link } from "../messages";
import { closed, dial } from "./dial";
import { Feed } from "./feed";
import { Uninstalled, type Launcher } from "./launcher";
import { NoPython } from "./python";

// The keeper restarts a dead sidecar, so the first tries only knock, and start no process.
const KNOCKS = 4;
const backOff = (tries: number) => Math.min(100 * 2 ** tries, 60_000);

export class Sidecar implements vscode.Disposable {
  readonly feed = new Feed(new vscode.EventEmitter<void>());
  link: Link = { state: "connecting" };

  private readonly linkChanged = new vscode.EventEmitter<Link>();
  private readonly notified = new vscode.EventEmitter<{ name: string; params: unknown }>();
  readonly onLink = this.linkChanged.event;
  /** All but the feed's events and the sidecar's leaving. */
  readonly onNotification = this.notified.event;

  private rpc?: MessageConnection;
  private watcher?: FSWatcher;
  private tries = 0;
  private asked = false;
  private wake = () => {};
  private disposed = false;

  constructor(
    private readonly launcher: Launcher,
    private readonly version: string,
  ) {
    // Starting a process holds up the extension host, so it is kept out of the activation.
    setImmediate(() => void this.stayConnected());
  }

  get connected(): boolean {
    return this.link.state === "connected";
  }

  /** Hears one kind of notification, on this connection and all later ones. */
  on<Name extends keyof Notifications>(wanted: Name, handler: (params: Notifications[Name]) => unknown): vscode.Disposable {
    return this.onNotification(({ name, params }) => name === wanted && handler(params as Notifications[Name]));
  }

  /** Calls a verb for the person, starting the sidecar if need be. A call is never repeated. */
  async call<Verb extends keyof Verbs>(verb: Verb, params: Verbs[Verb]["params"]): Promise<Verbs[Verb]["result"]> {
    await this.ready();
    try {
      return await this.rpc!.sendRequest(verb, params);
    } catch (error) {
      if (!this.connected) throw new Error("The connection to Callboard was lost, so that may or may not be done. Check before you try again.", { cause: error });
      log.info(`${verb}: ${messageOf(error)}`);
      const { session, key = "" } = params as { session?: string; key?: string };
      throw inPlainWords(error, (this.feed.sessions.get(session ?? "")?.id ?? this.feed.asks.get(key)?.sessionId));
    }
  }

  /** Connects now, or throws the reason why that can't be done. */
  async ready(): Promise<void> {
    this.connect();
    await this.settled();
    if (!this.connected) throw refusal("no_sidecar", this.link.reason ?? "");
  }

  /** Waits until it is connected or has given up, and starts nothing. */
  async settled(): Promise<void> {
    while (this.link.state === "connecting" || this.link.state === "reconnecting") await this.nextLink();
  }

  /** The person wants a sidecar: stop waiting, and start one even after a shutdown. */
  connect(): void {
    if (this.connected) return;
    if (this.link.state !== "reconnecting") this.setLink({ state: "connecting" });
    this.tries = KNOCKS;
    this.asked = true;
    this.wake();
  }

  /** A further connection, for a viewer. It waits for a sidecar, and starts none. */
  async dialWhenUp(): Promise<Socket> {
    while (!this.connected) await this.nextLink();
    return dial(this.launcher.socket!);
  }

  dispose(): void {
    this.disposed = true;
    this.watcher?.close();
    this.rpc?.end();
    this.wake();
  }

  private async stayConnected(): Promise<void> {
    while (!this.disposed) {
      try {
        const socket = await this.reach();
        if (socket) await this.serve(socket);
      } catch (error) {
        const state = error instanceof NoPython ? "no-python" : error instanceof Uninstalled ? "stopped" : "failed";
        // The person may have asked just after a start that nobody had asked for.
        if (state === "stopped" && this.asked) continue;
        this.setLink({ state, reason: messageOf(error), canGetPython: error instanceof NoPython && error.hasUv });
      }
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        setTimeout(resolve, backOff(this.tries++));
      });
    }
  }

  private async reach(): Promise<Socket | undefined> {
    const known = this.launcher.socket;
    const socket = known ? await dial(known).catch(() => undefined) : undefined;
    const waitsForPerson = this.link.state === "stopped" || this.link.state === "no-python";
    if (socket || waitsForPerson || (known && this.tries < KNOCKS)) return socket;
    const asked = this.asked;
    this.asked = false;
    return dial(await this.launcher.up(asked));
  }

  /** Returns when the connection has ended. */
  private async serve(socket: Socket): Promise<void> {
    const rpc = (this.rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket)));
    const on = <Name extends keyof Notifications>(name: Name, handler: (params: Notifications[Name]) => void) =>
      rpc.onNotification(name, handler);
    rpc.onNotification((name, params) => this.notified.fire({ name, params }));
    on("feed/event", (event) => {
      this.feed.apply(event);
      // Not before the first reset: until then an empty board would pass for all clear.
      if (event.type === "reset" && !this.connected && !socket.closed) this.joined();
    });
    on("sidecar/leaving", ({ reason }) => {
      if (reason === "shutdown") this.stopped();
    });
    const ended = closed(socket).then(async () => {
      // The reader delivers one message a tick, and the last of them may say why the sidecar left.
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (this.connected) this.setLink({ state: "reconnecting" });
      rpc.dispose();
    });
    rpc.listen();
    try {
      await rpc.sendRequest("initialize", { clientInfo: { name: vscode.env.appName, version: this.version } });
      await rpc.sendRequest("feed/watch", {});
    } catch (error) {
      // A sidecar that is on its way out hangs up on us, which is only a reason to try again.
      if (socket.writable) {
        socket.destroy();
        throw error;
      }
    }
    await ended;
  }

  private joined(): void {
    this.tries = 0;
    this.asked = false;
    this.watcher?.close();
    this.setLink({ state: "connected" });
  }

  /** Somebody shut the sidecar down. We don't undo that, but we join the next one that appears. */
  private stopped(): void {
    this.setLink({ state: "stopped", reason: "Callboard was shut down." });
    const { dir, base } = path.parse(this.launcher.socket!);
    try {
      this.watcher = watch(dir, (_, name) => {
        if (name !== base || this.link.state !== "stopped") return;
        this.tries = 0;
        this.wake();
      }).on("error", () => undefined);
    } catch (error) {
      log.info(`Can't watch ${dir}, so the next sidecar will be noticed late: ${messageOf(error)}`);
    }
  }

  private nextLink(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onLink(() => {
        listener.dispose();
        resolve();
      });
    });
  }

  private setLink(link: Link): void {
    if (this.disposed || (link.state === this.link.state && link.reason === this.link.reason)) return;
    log.info(link.reason ? `${link.state}: ${link.reason}` : link.state);
    this.link = link;
    this.linkChanged.fire(link);
  }
}
