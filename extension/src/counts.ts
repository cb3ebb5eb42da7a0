// How many sessions wait for the person, in the status bar and on the Board's icon.
import * as vscode from "vscode";
import type { Sidecar } from "./sidecar/sidecar";
import type { View } from "./view";

export function showCounts(sidecar: Sidecar, board: View): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("count", vscode.StatusBarAlignment.Left);
  item.name = "Callboard";

  const draw = () => {
    const cards = [...sidecar.feed.sessions.values()].map(({ card }) => card);
    const yours = cards.filter(({ group }) => group === "move").length;
    const finished = cards.filter(({ group }) => group === "finished").length;
    const working = cards.filter(({ tone }) => tone === "green").length;
    const needYou = `${yours} ${yours === 1 ? "needs" : "need"} you`;
    const counts = [yours && needYou, finished && `${finished} finished`, working && `${working} working`].filter(Boolean);
    const { state, reason } = sidecar.link;
    const calling = sidecar.connected && yours > 0;

    let words = counts.join(" · ") || "Callboard";
    let icon = calling ? "bell-dot" : "bell";
    if (state === "connecting" || state === "reconnecting") [icon, words] = ["loading~spin", `Callboard: ${state}`];
    else if (!sidecar.connected) [icon, words] = ["debug-disconnect", "Callboard: not running"];

    item.text = `$(${icon}) ${words}`;
    item.tooltip = reason ?? (calling ? "Callboard: go to the next ask" : "Callboard: show the Board");
    item.accessibilityInformation = { label: words.startsWith("Callboard") ? words : `Callboard: ${words}` };
    item.command = calling ? "callboard.nextAsk" : "callboard.board.focus";
    item.backgroundColor = calling ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    // A zero, since the editor keeps showing the old badge when it is given none.
    board.setBadge({ value: yours, tooltip: needYou });
  };

  draw();
  item.show();
  return [item, sidecar.feed.onChange(draw), sidecar.onLink(draw)];
}
