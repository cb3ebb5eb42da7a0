// This window's agent tabs: one for a session until the person splits it, and remembered so that they come back.
import * as vscode from "vscode";
import type { Session } from "@protocol";
import { log, messageOf } from "../log";
import type { Sidecar } from "../sidecar/sidecar";
import { Colours } from "./colours";
import { allTagged, aside, beneath, groupFor, placeOf, wouldCover, type Split } from "./layout";
import { TabMemory, type Remembered } from "./memory";
import { Tab } from "./tab";

export interface Opening {
  split?: Split | null;
  focus?: boolean;
  temporary?: boolean;
}

type Launch = (tab: Tab) => Promise<Session>;

export class Tabs {
  /** The session whose tab is the window's active editor. */
  front: string | null = null;

  private readonly frontChanged = new vscode.EventEmitter<string | null>();
  private readonly moved = new vscode.EventEmitter<void>();
  private readonly closedByHand = new vscode.EventEmitter<{ session: Session; temporary: boolean }>();
  readonly onFront = this.frontChanged.event;
  /** A tab may have come, gone or moved. */
  readonly onLayout = this.moved.event;
  /** Fires once the viewer of a session's last tab is gone, and never for a reload or a closing window. */
  readonly onClosedByHand = this.closedByHand.event;

  private readonly all = new Set<Tab>();
  private readonly colours: Colours;
  private readonly memory: TabMemory;
  /** The memory is left alone until it has been acted on, and again once the window starts to close. */
  private phase: "waiting" | "returning" | "live" | "closing" = "waiting";
  /** Remembered tabs whose sessions the feed didn't have yet, as on a host that is still connecting. */
  private late: Remembered[] = [];
  /** Tabs open one at a time, since each goes by the groups that the last one left. */
  private opening: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    this.colours = new Colours(context.globalState);
    this.memory = new TabMemory(context.workspaceState);
    context.subscriptions.push(
      sidecar.feed.onChange(() => this.followFeed()),
      vscode.window.onDidOpenTerminal((terminal) => this.adopt(terminal)),
      vscode.window.onDidCloseTerminal((terminal) => this.forget(terminal)),
      vscode.window.onDidChangeActiveTerminal(() => this.followLayout()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.followLayout()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.followLayout()),
      vscode.window.onDidChangeActiveColorTheme(() => this.all.forEach((tab) => void tab.refreshTheme())),
    );
  }

  /** Group by group, from left to right. */
  get inOrder(): Remembered[] {
    const tabs = [...this.all].flatMap(({ session, place, temporary }) =>
      session ? [{ id: session.id, front: session.id === this.front, temporary, ...place }] : [],
    );
    return tabs.sort((a, b) => (a.viewColumn ?? 0) - (b.viewColumn ?? 0) || (a.index ?? 0) - (b.index ?? 0));
  }

  /** Of several, the one that is nearest to hand. */
  find(id: string): Tab | undefined {
    const nearness = ({ place }: Tab) => (place?.shown ? 1 + Number(place.viewColumn === vscode.window.tabGroups.activeTabGroup.viewColumn) : 0);
    return this.allOf(id).sort((a, b) => nearness(b) - nearness(a))[0];
  }

  allOf(id: string): Tab[] {
    return [...this.all].filter((tab) => tab.session?.id === id);
  }

  holding(terminal: vscode.Terminal): Tab | undefined {
    return [...this.all].find((tab) => tab.terminal === terminal);
  }

  /** Opens the tab first, so that the program is born with its real size and colours. If that is closed first, nothing starts. */
  async start(launch: Launch, split?: Split | null): Promise<boolean> {
    return this.fill(await this.inTurn(async () => this.create("Starting…", { viewColumn: await groupFor(split) })), launch);
  }

  /** As `start`, for a terminal that the editor is about to make wherever the person asked for one. */
  profile(launch: Launch): { options: vscode.ExtensionTerminalOptions; started: Promise<unknown> } {
    const tab = new Tab(this.sidecar, this.colours, "Starting…");
    this.all.add(tab);
    return { options: tab.options, started: this.fill(tab, launch) };
  }

  open(session: Session, { split, focus = true, temporary = false }: Opening = {}): Promise<void> {
    return this.inTurn(async () => {
      const showIn = async (viewColumn?: vscode.ViewColumn) => {
        const tab = this.find(session.id) ?? this.createFor(session, viewColumn && { viewColumn, preserveFocus: !focus });
        tab.temporary ||= temporary;
        tab.claim();
        await tab.ready;
        if (!tab.closed) tab.terminal?.show(!focus);
      };
      const had = this.find(session.id);
      temporary ||= had?.temporary ?? false;
      if (split || (!focus && had && wouldCover(had.tag))) await this.close(session.id);
      if (this.find(session.id)) await showIn();
      else if (focus) await showIn(await groupFor(split));
      else if (split === "down") await beneath(showIn);
      else await aside(showIn);
      this.followFeed();
      this.followLayout();
    });
  }

  bringForward(id: string): void {
    this.find(id)?.terminal?.show(true);
  }

  /** Returns whether there was a tab. */
  async close(id: string): Promise<boolean> {
    const tabs = this.allOf(id);
    for (const tab of tabs) await this.discard(tab);
    return tabs.length > 0;
  }

  private async discard(tab: Tab): Promise<void> {
    this.all.delete(tab);
    await tab.detach();
    const places = allTagged(tab.tag);
    tab.terminal?.dispose();
    // Only this way says when the groups have settled.
    if (places.length > 0) await vscode.window.tabGroups.close(places, true).then(undefined, () => undefined);
  }

  /** The editor connects a copy to nothing, and takes it for the original from then on. So both are made anew. */
  private async replaceCopied(old: Tab, session: Session): Promise<void> {
    const groups = allTagged(old.tag).map(({ group }) => group);
    for (const { viewColumn, isActive } of groups.sort((a, b) => Number(a.isActive) - Number(b.isActive)).map((group) => ({ ...group }))) {
      const tab = Object.assign(this.createFor(session, { viewColumn, preserveFocus: !isActive }), { temporary: old.temporary });
      if (isActive) tab.claim();
      await tab.ready;
    }
    await this.discard(old);
    this.followLayout();
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.opening.then(work);
    this.opening = done.catch(() => undefined);
    return done;
  }

  private async fill(tab: Tab, launch: Launch): Promise<boolean> {
    try {
      await tab.ready;
      if (tab.closed) return false;
      const session = await launch(tab);
      tab.claim();
      tab.show(this.sidecar.feed.sessions.get(session.id) ?? session);
      this.followLayout();
      return true;
    } catch (error) {
      tab.terminal?.dispose();
      throw error;
    }
  }

  private create(name: string, location: vscode.ExtensionTerminalOptions["location"]): Tab {
    const tab = new Tab(this.sidecar, this.colours, name);
    tab.terminal = vscode.window.createTerminal({ ...tab.options, location });
    this.all.add(tab);
    return tab;
  }

  private createFor(session: Session, location: vscode.ExtensionTerminalOptions["location"]): Tab {
    const tab = this.create(session.title, location);
    tab.show(session);
    return tab;
  }

  private recreate({ id, viewColumn, temporary = false }: Remembered): Tab {
    const location = viewColumn ? { viewColumn, preserveFocus: true } : vscode.TerminalLocation.Panel;
    return Object.assign(this.createFor(this.sidecar.feed.sessions.get(id)!, location), { temporary });
  }

  private adopt(terminal: vscode.Terminal): void {
    const { pty } = terminal.creationOptions as Partial<vscode.ExtensionTerminalOptions>;
    if (!(pty instanceof Tab)) return;
    pty.announcements++;
    if (pty.terminal) return this.followLayout();
    pty.terminal = terminal;
    // The editor makes a profile's terminal, and leaves the panel shut.
    terminal.show();
  }

  private followFeed(): void {
    const { sessions } = this.sidecar.feed;
    if (this.phase === "waiting") this.bringBack();
    for (const remembered of this.late.filter(({ id }) => sessions.has(id) && !this.find(id))) this.recreate(remembered);
    this.late = this.late.filter(({ id }) => !sessions.has(id));
    for (const tab of this.all) {
      const session = tab.session && sessions.get(tab.session.id);
      if (session) tab.show(session);
      else if (tab.session && tab.over) tab.terminal?.dispose();
    }
  }

  private bringBack(): void {
    this.phase = "returning";
    const { sessions } = this.sidecar.feed;
    const isWanted = ({ id }: Remembered) => {
      const session = sessions.get(id);
      return session && !(session.state === "ended" && session.exitCode === 0) && !this.find(id);
    };
    const remembered = this.memory.tabs;
    this.late = remembered.filter(({ id }) => !sessions.has(id));
    void this.inTurn(() => this.memory.bringBack(remembered.filter(isWanted), (each) => this.recreate(each)))
      .catch((error) => log.warn(`Not all tabs came back: ${messageOf(error)}`))
      .then(() => {
        if (this.phase === "returning") this.phase = "live";
        this.followLayout();
      });
  }

  private async forget(terminal: vscode.Terminal): Promise<void> {
    const reason = terminal.exitStatus?.reason;
    if (reason === vscode.TerminalExitReason.Shutdown) this.phase = "closing";
    const tab = this.holding(terminal);
    if (tab) this.all.delete(tab);
    this.followLayout();
    await tab?.detach();
    if (!tab?.session) return;
    if (reason === vscode.TerminalExitReason.User && !tab.over && !this.find(tab.session.id)) {
      this.closedByHand.fire({ session: tab.session, temporary: tab.temporary });
    }
    // The person ended the program in this tab, and has no use for its others.
    if (reason === vscode.TerminalExitReason.Extension && tab.over) await this.close(tab.session.id);
  }

  private followLayout(): void {
    let front: Tab | undefined;
    for (const tab of this.all) {
      const [found, copy] = allTagged(tab.tag);
      // A tab that is being moved is in two places for a moment too.
      if (copy && tab.announcements > 1 && tab.session) {
        const { session } = tab;
        this.all.delete(tab);
        this.inTurn(() => this.replaceCopied(tab, session)).catch((error) => log.warn(messageOf(error)));
        continue;
      }
      if (found) tab.place = placeOf(found);
      if (found?.isActive || (!found && tab.terminal === vscode.window.activeTerminal)) tab.cameToFront();
      if (found?.isActive && found.group.isActive) front = tab;
    }
    if (this.front !== (front?.session?.id ?? null)) {
      this.front = front?.session?.id ?? null;
      // Tabs that come back after a reload leave the selection where it was.
      if (this.phase !== "returning") this.frontChanged.fire(this.front);
    }
    this.moved.fire();
    if (this.phase === "live") this.memory.save(this.inOrder).catch((error) => log.warn(messageOf(error)));
  }
}
