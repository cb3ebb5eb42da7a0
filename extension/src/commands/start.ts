// The commands that start a session.
import type * as vscode from "vscode";
import { askFor } from "../drafts";
import { selectedText } from "../excerpts";
import { pickHost, pickProject, pickSlot } from "../pickers";
import type { Launch } from "../workspace";
import type { Parts } from "./table";

export function startCommands({ sidecar, starter }: Parts) {
  return {
    // Only a plain object is a launch. A button in a view's title passes an object of the editor's.
    newSession: (launch?: Launch) => starter.start(launch?.constructor === Object ? launch : {}),
    newDefault: () => starter.startDefault({}),
    newSplitRight: () => starter.start({ split: "right" }),
    newSplitDown: () => starter.start({ split: "down" }),
    newInFolder: (folder?: vscode.Uri) => starter.start({ cwd: folder?.fsPath }),
    newOnHost: async () => {
      const host = await pickHost(sidecar.call("hosts/ls", {}));
      if (host) await starter.start({ host });
    },
    newInProject: async () => {
      const project = await pickProject(sidecar.call("projects/list", {}));
      if (project) await starter.start({ project });
    },
    newWithPrompt: async () => {
      const prompt = await askFor("What should the agent do?", "", { lines: true });
      if (prompt?.trim()) await starter.startDefault({ prompt });
    },
    newWithSelection: async () => {
      const excerpts = selectedText();
      const prompt = await askFor("What should the agent do with the selection?", "", { lines: true });
      if (prompt !== undefined) await starter.startDefault({ prompt }, excerpts);
    },
    quickLaunch: async (slot: unknown) => {
      const launch = await pickSlot(slot);
      if (launch) await starter.start(launch);
    },
    reopen: () => starter.reopen(),
  };
}
