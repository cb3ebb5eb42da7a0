// Doctor's checks and their buttons. They run as a command, so that they work with the sidecar down.
import * as vscode from "vscode";
import type { Check } from "../views/shared/messages";
import type { Launcher } from "./sidecar/launcher";

export class Doctor {
  private last: Check[] = [];

  constructor(private readonly launcher: Launcher) {}

  async examine(): Promise<Check[]> {
    // A Doctor tab that is restored with its window must not undo an uninstall.
    const { checks, error } = JSON.parse(await this.launcher.print(["doctor", "--json"], false)) as { checks?: Check[]; error?: Error };
    if (!checks) throw new Error(error?.message);
    return (this.last = checks);
  }

  /** A view names only the check, so it can't choose what is run. */
  async press(name: string): Promise<void> {
    const button = this.last.find((check) => check.name === name)?.button;
    if (!button) return;
    const { kind, label, target } = button;
    if (kind === "callboard") await this.launcher.print(target.split(" "));
    else if (kind === "url") await vscode.env.openExternal(vscode.Uri.parse(target));
    else if (kind === "file") await vscode.window.showTextDocument(vscode.Uri.file(target));
    else {
      // The person reads the command, and presses Enter.
      const terminal = vscode.window.createTerminal(label.replace("…", ""));
      terminal.show();
      terminal.sendText(target, false);
    }
  }
}
