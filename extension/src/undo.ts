// The notification with Stop's Undo. It is a progress notification, the only kind that an extension can close.
import * as vscode from "vscode";
import { timeToUndo } from "../views/shared/sessions";
import { attempt, escapeMarkup, trackMessage } from "./notifications";
import type { Sidecar } from "./sidecar/sidecar";

/** The notification closes when the time is up, or when the stops are undone in any other way. */
export function offerUndo(sidecar: Sidecar, text: string, ids: string[], undo: (ids: string[]) => unknown): void {
  const left = (id: string) => (sidecar.connected ? timeToUndo(sidecar.feed.sessions.get(id)) : 0);
  // VS Code takes a string as the button's label. An editor that doesn't would say Cancel.
  const options = { location: vscode.ProgressLocation.Notification, title: escapeMarkup(text), cancellable: "Undo" as unknown as true };
  let isReplaced = false;
  const closed = vscode.window.withProgress(options, (_, button) => {
    button.onCancellationRequested(() => attempt(() => undo(ids)));
    return new Promise<void>((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const check = () => {
        clearTimeout(timer);
        const longest = Math.max(...ids.map(left));
        if (longest > 0 && !isReplaced) return void (timer = setTimeout(check, longest));
        watching.dispose();
        resolve();
      };
      const watching = vscode.Disposable.from(sidecar.feed.onChange(check), sidecar.onConnectionChange(check));
      check();
    });
  });
  trackMessage(closed, () => {
    isReplaced = true;
    offerUndo(sidecar, text, ids, undo);
  });
}
