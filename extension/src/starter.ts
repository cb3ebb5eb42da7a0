// Every way to get a program running, each of which ends in its tab.
import * as vscode from "vscode";
import type { Session } from "@protocol";
import type { Actions } from "./actions";
import { forgetDraft } from "./drafts";
import { codeOf } from "./failures";
import { messageOf } from "./log";
import type { Harness } from "./messages";
import { mainFolder, pickFolder, pickHarness } from "./pickers";
import type { Piece } from "./pieces";
import type { Selection } from "./selection";
import { setting, type Launch } from "./settings";
import { environment } from "./sidecar/environment";
import type { Sidecar } from "./sidecar/sidecar";
import type { Tab } from "./tabs/tab";
import type { Tabs } from "./tabs/tabs";
import { attempt, confirm, during, keepingPrompt, tell } from "./tell";
import { requireTrust } from "./trust";

type Start = (env: Record<string, string>) => Promise<{ session: Session }>;

interface Agent {
  harness: string;
  args: string[];
  env: Record<string, string>;
}

export class Starter {
  constructor(
    private readonly sidecar: Sidecar,
    private readonly tabs: Tabs,
    private readonly selection: Selection,
    private readonly actions: Actions,
  ) {}

  start({ split, ...wish }: Launch, pieces: Piece[] = []): Promise<void> {
    return keepingPrompt(wish.prompt, async () => {
      const launch = await this.complete(wish, pieces);
      if (launch && (await this.tabs.start((tab) => this.run(launch, tab), split))) [wish.prompt, wish.worktree].forEach(forgetDraft);
    });
  }

  /** With no agent installed the picker comes up, and says how to get one. */
  async startDefault(wish: Launch, pieces?: Piece[]): Promise<void> {
    const firstInstalled = async () => (await during("Looking for agents", this.agents())).find(({ installed }) => installed)?.id;
    await this.start({ harness: setting("defaultHarness") || (await firstInstalled()), ...wish }, pieces);
  }

  /** Asks which agent is to do a job that `begin` gives it. */
  async assign(begin: (agent: Agent) => Promise<{ session: Session }>): Promise<void> {
    requireTrust();
    const harness = await pickHarness(this.agents());
    if (harness) await this.land("Starting a session", (env) => begin({ harness, args: argumentsOf(harness), env }));
  }

  async profile(harness: string): Promise<vscode.TerminalProfile> {
    const launch = await this.complete({ harness, cwd: mainFolder() });
    const { options, started } = this.tabs.profile((tab) => this.run(launch!, tab));
    void attempt(() => started);
    return new vscode.TerminalProfile(options);
  }

  resume(session: string): Promise<void> {
    return this.goOn(session, "Resuming", (env) => this.sidecar.call("resume", { session, usualArgs: setting("arguments"), env }));
  }

  reopen(): Promise<void> {
    return this.land("Reopening", (env) => this.sidecar.call("reopen", { env }));
  }

  fork(session: string): Promise<void> {
    return this.goOn(session, "Forking", (env) => this.sidecar.call("fork", { session, usualArgs: setting("arguments"), env }));
  }

  async handOff(session: string, cwd?: string): Promise<void> {
    const harness = await pickHarness(this.agents(), "Hand off to which agent?");
    if (harness) await this.goOn(session, "Handing off", (env) => this.sidecar.call("handoff", { session, harness, cwd, args: argumentsOf(harness), env }));
  }

  async relaunch(session: string): Promise<void> {
    const { title, busy: force } = this.actions.session(session);
    if (force && !(await confirm(`Restart "${title}"?`, "It is in the middle of its work.", "Restart"))) return;
    for (const tab of this.tabs.allOf(session)) tab.expectRestart();
    await this.goOn(session, "Restarting", (env) => this.sidecar.call("relaunch", { session, force, env }));
  }

  private async agents(): Promise<Harness[]> {
    return (await this.actions.harnesses()).filter(({ id }) => id !== "shell");
  }

  /** For what needs the folder of a session or a conversation. If that is gone, there is still a way on. */
  private async goOn(id: string, doing: string, call: Start): Promise<void> {
    try {
      await this.land(doing, call);
    } catch (error) {
      const session = this.sidecar.feed.sessions.get(id);
      if (codeOf(error) !== "no_folder") throw error;
      if (session?.place?.worktree && session.place.branch) {
        const detail = `A new one in the same folder gets what is committed to ${session.place.branch}.`;
        if (!(await confirm(`The worktree of "${session.title}" is gone. Make it again?`, detail, "Make It Again"))) return;
        await during("Making the worktree", this.sidecar.call("worktree/restore", { session: id, env: environment() }));
        return this.land(doing, call);
      }
      // The dialog shows only this machine's folders.
      if (id.includes(":") || (session && !session.actions.includes("handoff"))) throw error;
      if (!(await confirm("Hand the conversation off to an agent in another folder?", messageOf(error), "Choose a Folder…"))) return;
      const [folder] = (await vscode.window.showOpenDialog({ canSelectFolders: true, canSelectFiles: false, defaultUri: vscode.Uri.file(mainFolder()) })) ?? [];
      if (folder) await this.handOff(id, folder.fsPath);
    }
  }

  private async land(doing: string, call: Start): Promise<void> {
    requireTrust();
    const { session } = await during(doing, call(environment()));
    await this.actions.goTo(session.id, session);
  }

  private async complete(wish: Launch, pieces: Piece[] = []): Promise<Launch | undefined> {
    requireTrust();
    await this.sidecar.ready();
    const needsNone = wish.args?.length || wish.persona;
    const harness = wish.harness ?? (needsNone ? null : await pickHarness(this.actions.harnesses(wish.host)));
    if (harness === undefined) return undefined;
    const hasPlace = wish.cwd ?? wish.project;
    const cwd = hasPlace ? wish.cwd : await pickFolder();
    if (!hasPlace && !cwd) return undefined;
    const quoted = pieces.length > 0 && (await this.sidecar.call("quote", { pieces, request: wish.prompt ?? "", cwd }));
    // Only the sidecar knows a persona's harness, and which arguments would undo a role.
    const hasRole = wish.persona ?? wish.permissionMode ?? wish.model;
    const usual = hasRole ? { usualArgs: wish.args ? {} : setting("arguments") } : { args: argumentsOf(harness) };
    return { ...usual, ...wish, harness, cwd, ...quoted };
  }

  private async run(launch: Launch, { size, theme }: Tab): Promise<Session> {
    const params = { ...launch, ...size, theme, env: environment() };
    const { session, hostReason } = await during("Starting a session", this.sidecar.call("start", params));
    if (hostReason) tell("Information", hostReason);
    this.selection.set(session.id);
    return session;
  }
}

function argumentsOf(harness: string | null): string[] {
  return setting("arguments")[harness ?? ""] ?? [];
}
