// What the Review and Issues tabs do that needs a dialog, a picker or a tab.
import * as vscode from "vscode";
import type { PullRequest, Verbs } from "@protocol";
import { register } from "./commands/table";
import type { Parts } from "./commands/parts";
import { environment } from "./sidecar/environment";
import { confirm, during, mention } from "./tell";

type Merge = Omit<Verbs["prs/merge"]["params"], "env"> & { shown: Pick<PullRequest, "number" | "concern" | "protection" | "failedChecks"> };

/** A merge of what is not ready, or is protected, first says what it passes over. */
async function isMeant({ bypass, base, shown: { number, concern, protection, failedChecks } }: Merge): Promise<boolean> {
  const failed = failedChecks.length > 0 ? `Failed: ${failedChecks.map(({ name }) => name).join(", ")}.` : "";
  if (!bypass) return !concern || confirm(`Merge #${number}, though ${concern}?`, `${failed} It would go into ${base}.`.trim(), "Merge Anyway");
  const detail = `${base} is protected, and ${protection}. As an administrator you can merge it regardless. ${failed}`;
  return confirm(`Bypass branch protection to merge #${number}${concern && `, though ${concern}`}?`, detail.trim(), "Bypass and Merge");
}

export function registerTrackers({ sidecar, starter }: Parts): vscode.Disposable[] {
  return register({
    startOnTicket: (target: { ticket: string; project: string }) => starter.assign((agent) => sidecar.call("tickets/start", { ...target, ...agent })),
    fixPullRequest: (target: { pullRequest: string; project: string }) => starter.assign((agent) => sidecar.call("prs/fix", { ...target, ...agent })),
    mergePullRequest: async ({ shown, ...params }: Merge) => {
      if (!(await isMeant({ shown, ...params }))) return;
      const { merged, number } = await sidecar.call("prs/merge", { ...params, env: environment() });
      if (merged) mention(`Merged #${number}.`);
    },
    linearLogin: async () => {
      const prompt = "A personal API key, from Linear's settings under Security & access. Reading is all that it needs.";
      const apiKey = await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true });
      if (!apiKey) return;
      const { user, workspace } = await during("Asking Linear", sidecar.call("linear/login", { apiKey }));
      mention(`Signed in to ${workspace} as ${user}.`);
    },
  });
}
