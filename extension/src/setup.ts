// What a first start offers: a Python if there is none, and the `callboard` command.
import * as path from "node:path";
import * as vscode from "vscode";
import { register } from "./commands/table";
import { showMessage } from "./notifications";
import type { Launcher, Prepared } from "./sidecar/launcher";
import { getPython } from "./sidecar/python";
import type { Sidecar } from "./sidecar/sidecar";
import { editSetting } from "./workspace";

const OFFERED = "offeredCommand";

export function registerSetup(context: vscode.ExtensionContext, launcher: Launcher, sidecar: Sidecar): vscode.Disposable[] {
  let hasWarned = false;
  let getting: Thenable<void> | undefined;

  async function fetchPython(): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Notification, title: "Getting Python with uv" };
    getting ??= vscode.window.withProgress(progress, () => getPython().finally(() => (getting = undefined)));
    await getting;
    sidecar.connect();
  }

  function offerCommand(): void {
    if (context.globalState.get(OFFERED)) return;
    void context.globalState.update(OFFERED, true);
    const text = "The callboard command works in this editor's new terminals. Install it for other terminals too?";
    showMessage("Information", text, [["Install", () => launcher.installCommand()], ["No", () => undefined]]);
  }

  function prepared({ commandFolder, commandIsMissing, notice }: Prepared): void {
    const variables = context.environmentVariableCollection;
    const addition = path.delimiter + commandFolder;
    // The folder goes last, so that the user's own `callboard` wins. It is added again after a shell's profile, which may reset PATH.
    if (variables.get("PATH")?.value !== addition) {
      variables.description = "Adds the callboard command.";
      variables.append("PATH", addition, { applyAtProcessCreation: true, applyAtShellIntegration: true });
    }
    // Without a button, only the message's first line would show.
    if (notice) showMessage("Information", notice, [["OK", () => undefined]]);
    else if (commandIsMissing) offerCommand();
  }

  return [
    launcher.onPrepared(prepared),
    sidecar.onConnectionChange(({ state, reason = "", canGetPython }) => {
      if (state !== "no-python" || hasWarned) return;
      hasWarned = true;
      showMessage("Warning", reason, [canGetPython ? ["Get Python with uv", fetchPython] : ["Open Setting", () => editSetting("pythonPath")]]);
    }),
    ...register({ getPython: fetchPython, installCommand: () => launcher.installCommand() }),
  ];
}
