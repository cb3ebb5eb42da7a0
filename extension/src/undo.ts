// The notification with Stop's Undo. It is one of progress, the only kind that an extension can take back.
import * as vscode from "vscode";
import type { Session } from "@protocol";
import type { Sidecar } from "./sidecar/sidecar";
import { attempt, countAsTold, plain } from "./tell";

/** How many milliseconds are left to undo its stop. */
export const timeToUndo = (session: Session | undefined) =>
  session?.stopsAt && !session.stale ? Math.max(0, Date.parse(session.stopsAt) - Date.now()) : 0;

/** It goes when the time is up, or when the stops are undone in any other way. */
export function offerUndo(sidecar: Sidecar, text: string, ids: string[], undo: (ids: string[]) => unknown): void {
  const left = (id: string) => (sidecar.connected ? timeToUndo(sidecar.feed.sessions.get(id)) : 0);
  // VS Code takes a string as the button's label. An editor that doesn't would say Cancel.
  const options = { location: vscode.ProgressLocation.Notification, title: plain(text), cancellable: "Undo" as unknown as true };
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
      const watching = vscode.Disposable.from(sidecar.feed.onChange(check), sidecar.onLink(check));
      check();
    });
  });
  countAsTold(closed, () => {
    isReplaced = true;
    offerUndo(sidecar, text, ids, undo);
  });
}
