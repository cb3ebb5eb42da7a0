// This window's agent tabs: at most one for a session, remembered so that they come back.
import * as vscode from "vscode";
import type { Session } from "@protocol";
import type { Sidecar } from "../sidecar/sidecar";
import { Colours } from "./colours";
import { Tab } from "./tab";

interface Remembered {
  id: string;
  viewColumn: vscode.ViewColumn;
  front: boolean;
}

const MEMORY_KEY = "tabs";

export class Tabs {
  /** The session whose tab is the window's active editor. */
  front: string | null = null;

  private readonly frontChanged = new vscode.EventEmitter<string | null>();
  private readonly closedByHand = new vscode.EventEmitter<Session>();
  readonly onFront = this.frontChanged.event;
  /** Fires once the tab's viewer is gone, and never for a reload or a closing window. */
  readonly onClosedByHand = this.closedByHand.event;

  private readonly all = new Set<Tab>();
  private readonly colours: Colours;
  private readonly memory: vscode.Memento;
  /** The memory is left alone until it has been acted on, and again once the window starts to close. */
  private phase: "waiting" | "returning" | "live" | "closing" = "waiting";

  constructor(
    private readonly sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    this.colours = new Colours(context.globalState);
    this.memory = context.workspaceState;
    context.subscriptions.push(
      sidecar.feed.onChange(() => this.followFeed()),
      vscode.window.onDidCloseTerminal((terminal) => this.forget(terminal)),
      vscode.window.onDidChangeActiveTerminal(() => this.followLayout()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.followLayout()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.followLayout()),
      vscode.window.onDidChangeActiveColorTheme(() => this.all.forEach((tab) => void tab.refreshTheme())),
    );
  }

  /** Opens the tab first, so that the program is born with its real size and colours. */
  async start(launch: (tab: Tab) => Promise<Session>): Promise<void> {
    const tab = this.create("Starting…", { viewColumn: vscode.ViewColumn.Active });
    try {
      await tab.ready;
      if (tab.closed) return;
      const session = await launch(tab);
      tab.claim();
      tab.show(this.sidecar.feed.sessions.get(session.id) ?? session);
      this.followLayout();
    } catch (error) {
      tab.terminal.dispose();
      throw error;
    }
  }

  open(session: Session): void {
    const tab = this.find(session.id) ?? this.createFor(session, { viewColumn: vscode.ViewColumn.Active });
    tab.claim();
    void tab.ready.then(() => tab.terminal.exitStatus ?? tab.terminal.show());
  }

  bringForward(id: string): void {
    this.find(id)?.terminal.show(true);
  }

  /** Returns whether there was a tab. */
  async close(id: string): Promise<boolean> {
    const tab = this.find(id);
    if (!tab) return false;
    this.all.delete(tab);
    await tab.detach();
    tab.terminal.dispose();
    return true;
  }

  private find(id: string): Tab | undefined {
    return [...this.all].find((tab) => tab.session?.id === id);
  }

  private create(name: string, location: vscode.TerminalEditorLocationOptions): Tab {
    const tab = new Tab(this.sidecar, this.colours, name, location);
    this.all.add(tab);
    return tab;
  }

  private createFor(session: Session, location: vscode.TerminalEditorLocationOptions): Tab {
    const tab = this.create(session.title, location);
    tab.show(session);
    return tab;
  }

  private followFeed(): void {
    if (this.phase === "waiting") void this.bringBack();
    for (const tab of this.all) {
      const session = tab.session && this.sidecar.feed.sessions.get(tab.session.id);
      if (session) tab.show(session);
      else if (tab.session && tab.over) tab.terminal.dispose();
    }
  }

  private async bringBack(): Promise<void> {
    this.phase = "returning";
    const editor = vscode.window.activeTextEditor;
    let front: Tab | undefined;
    for (const { id, viewColumn, front: wasFront } of this.memory.get<Remembered[]>(MEMORY_KEY, [])) {
      const session = this.sidecar.feed.sessions.get(id);
      const endedWell = session?.state === "ended" && session.exitCode === 0;
      if (!session || endedWell || this.find(id)) continue;
      const tab = this.createFor(session, { viewColumn, preserveFocus: true });
      if (wasFront) front = tab;
      await tab.ready;
    }
    // Each new tab covered whatever was there, so put back what the person was looking at.
    if (front) front.terminal.show();
    else if (editor && this.all.size > 0) void vscode.window.showTextDocument(editor.document, editor.viewColumn);
    this.phase = "live";
    this.followLayout();
  }

  private async forget(terminal: vscode.Terminal): Promise<void> {
    const reason = terminal.exitStatus?.reason;
    if (reason === vscode.TerminalExitReason.Shutdown) this.phase = "closing";
    const tab = [...this.all].find((each) => each.terminal === terminal);
    if (tab) this.all.delete(tab);
    this.followLayout();
    await tab?.detach();
    if (reason === vscode.TerminalExitReason.User && tab?.session && !tab.over) this.closedByHand.fire(tab.session);
  }

  private followLayout(): void {
    const places = this.places();
    const front = [...places].find(([, place]) => place.isActive && place.group.isActive)?.[0];
    front?.cameToFront();
    if (this.front !== (front?.session?.id ?? null)) {
      this.front = front?.session?.id ?? null;
      this.frontChanged.fire(this.front);
    }
    if (this.phase !== "live") return;
    const remembered = [...this.all].flatMap((tab): Remembered[] => {
      const viewColumn = places.get(tab)?.group.viewColumn ?? vscode.ViewColumn.One;
      return tab.session ? [{ id: tab.session.id, viewColumn, front: tab === front }] : [];
    });
    if (JSON.stringify(remembered) !== JSON.stringify(this.memory.get(MEMORY_KEY, []))) {
      void this.memory.update(MEMORY_KEY, remembered);
    }
  }

  /** The editor doesn't say which of its tabs holds which terminal, so they are paired by name, active ones first. */
  private places(): Map<Tab, vscode.Tab> {
    const isFront = (place: vscode.Tab) => Number(place.isActive && place.group.isActive);
    const isActive = (tab: Tab) => Number(tab.terminal === vscode.window.activeTerminal);
    const free = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs.filter(({ input }) => input instanceof vscode.TabInputTerminal))
      .sort((a, b) => isFront(b) - isFront(a));
    const places = new Map<Tab, vscode.Tab>();
    for (const tab of [...this.all].sort((a, b) => isActive(b) - isActive(a))) {
      const index = free.findIndex(({ label }) => label === tab.name || label === tab.terminal.name);
      if (index >= 0) places.set(tab, free.splice(index, 1)[0]!);
    }
    return places;
  }
}
