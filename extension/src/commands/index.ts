// The commands of the palette, the menus and the terminal's profiles.
import * as vscode from "vscode";
import { log } from "../log";
import { pickMute } from "../pickers";
import { mention } from "../tell";
import { accountCommands } from "./accounts";
import { type Contributes, registerHarnesses } from "./harnesses";
import { addHost } from "./hosts";
import { searchAndGo } from "./search";
import { sendCommands } from "./send";
import { sessionCommands } from "./sessions";
import { startCommands } from "./start";
import { register } from "./table";
import type { Parts } from "./parts";

const TABLES = [startCommands, sessionCommands, sendCommands, accountCommands, boardCommands];

export function registerCommands(parts: Parts, contributes: Contributes): vscode.Disposable[] {
  return [...TABLES.flatMap((table) => register(table(parts))), ...registerHarnesses(parts, contributes)];
}

function boardCommands(parts: Parts) {
  const { sidecar, actions, documents } = parts;
  return {
    nextAsk: () => actions.nextAsk(),
    search: () => searchAndGo(parts),
    restore: () => actions.restore(),
    mute: async () => {
      const choice = await pickMute();
      if (!choice) return;
      await sidecar.call("mute", choice.params);
      mention(choice.done);
    },
    addHost: () => addHost(sidecar),
    usage: () => documents.report("Callboard Usage", "usage"),
    showLog: () => log.show(),
    copyText: ({ text }: { text: string }) => vscode.env.clipboard.writeText(text).then(() => mention("Copied")),
    manageTrust: () => vscode.commands.executeCommand("workbench.trust.manage"),
  };
}
