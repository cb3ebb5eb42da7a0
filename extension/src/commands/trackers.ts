// What the Review and Issues tabs do that needs a dialog, a picker or a tab.
import * as vscode from "vscode";
import type { Confirmation, Verbs } from "@protocol";
import { confirm, showStatus, withProgress } from "../notifications";
import { environment } from "../workspace";
import type { Parts } from "./table";

type Merge = Omit<Verbs["prs/merge"]["params"], "env"> & { confirmation: Confirmation | null };

export function trackerCommands({ sidecar, starter }: Parts) {
  return {
    startOnTicket: (target: { ticket: string; project: string }) => starter.assign((agent) => sidecar.call("tickets/start", { ...target, ...agent })),
    fixPullRequest: (target: { pullRequest: string; project: string }) => starter.assign((agent) => sidecar.call("prs/fix", { ...target, ...agent })),
    mergePullRequest: async ({ confirmation, ...params }: Merge) => {
      // Branch protection is never bypassed without a dialog.
      const isMeant = confirmation ? await confirm(confirmation.question, confirmation.detail, confirmation.button) : !params.bypass;
      if (!isMeant) return;
      const { merged, number } = await sidecar.call("prs/merge", { ...params, env: environment() });
      if (merged) showStatus(`Merged #${number}.`);
    },
    linearLogin: async () => {
      const prompt = "A personal API key, from Linear's settings under Security & access. Reading is all that it needs.";
      const apiKey = await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true });
      if (!apiKey) return;
      const { user, workspace } = await withProgress("Asking Linear", sidecar.call("linear/login", { apiKey }));
      showStatus(`Signed in to ${workspace} as ${user}.`);
    },
  };
}
