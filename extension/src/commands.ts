import * as vscode from "vscode";
import type { Actions } from "./actions";
import { pickHarness, pickMute, pickSession } from "./pickers";
import type { Selection } from "./selection";
import type { Sidecar } from "./sidecar/sidecar";
import { attempt, tell } from "./tell";

/** A card's menu passes its session. The palette passes nothing. */
type Command = (card?: { sessionId?: string }) => unknown;

export function registerCommands(actions: Actions, sidecar: Sidecar, selection: Selection): vscode.Disposable[] {
  const onSession =
    (verb: string, act: (id: string) => unknown): Command =>
    async (card) => {
      if (card?.sessionId) return act(card.sessionId);
      await sidecar.ready();
      const live = [...sidecar.feed.sessions.values()].filter(({ state }) => state !== "ended");
      if (live.length === 0) return tell("Information", "No session is running.");
      const id = await pickSession(live, selection.id, `${verb} which session?`);
      return id && act(id);
    };

  const commands: Record<string, Command> = {
    newClaude: () => actions.start("claude"),
    newCodex: () => actions.start("codex"),
    newGemini: () => actions.start("gemini"),
    newOpenCode: () => actions.start("opencode"),
    newShell: () => actions.start("shell"),
    newSession: async () => {
      const harness = await pickHarness(actions.harnesses());
      if (harness) await actions.start(harness);
    },
    nextAsk: () => actions.nextAsk(),
    open: onSession("Open", (id) => actions.open(id)),
    inspect: onSession("Show", (id) => actions.inspect(id)),
    stop: onSession("Stop", (id) => actions.stop(id)),
    remove: onSession("Remove", (id) => actions.remove(id)),
    muteSession: onSession("Mute", (session) => sidecar.call("mute", { session })),
    unmuteSession: onSession("Unmute", (session) => sidecar.call("mute", { session, off: true })),
    mute: async () => {
      const choice = await pickMute();
      if (!choice) return;
      await sidecar.call("mute", choice.params);
      vscode.window.setStatusBarMessage(choice.done, 5000);
    },
    restore: () => actions.restore(),
    showLog: () => actions.showLog(),
  };

  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`callboard.${name}`, (card?: Parameters<Command>[0]) => attempt(() => command(card))),
  );
}
