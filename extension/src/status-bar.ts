// The status bar's two items: the counts of sessions, which the Board's icon shares, and the mute of all notifications.
import * as vscode from "vscode";
import type { Notifications } from "@protocol";
import { needYou, summarise } from "../views/shared/sessions";
import type { Sidecar } from "./sidecar/sidecar";

const DAY_MS = 24 * 3600 * 1000;

export function showCounts(sidecar: Sidecar): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("count", vscode.StatusBarAlignment.Left);
  item.name = "Callboard";
  // A webview can have a badge only once it has been shown. A tree view can at once, even a hidden one.
  const nothing = { getChildren: () => [], getTreeItem: (each: vscode.TreeItem) => each };
  const badgeView = vscode.window.createTreeView("callboard.badge", { treeDataProvider: nothing });

  const draw = () => {
    const { yourMove, text } = summarise([...sidecar.feed.sessions.values()]);
    const { state, reason } = sidecar.connection;
    const isUrgent = sidecar.connected && yourMove > 0;

    let words = text || "Callboard";
    let icon = isUrgent ? "bell-dot" : "bell";
    if (state === "connecting" || state === "reconnecting") [icon, words] = ["loading~spin", `Callboard: ${state}`];
    else if (!sidecar.connected) [icon, words] = ["debug-disconnect", "Callboard: not running"];

    item.text = `$(${icon}) ${words}`;
    item.tooltip = reason ?? (isUrgent ? "Callboard: go to the next ask" : "Callboard: show the Board");
    item.accessibilityInformation = { label: words.startsWith("Callboard") ? words : `Callboard: ${words}` };
    item.command = isUrgent ? "callboard.nextAsk" : "callboard.board.focus";
    item.backgroundColor = isUrgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    badgeView.badge = yourMove > 0 ? { value: yourMove, tooltip: needYou(yourMove) } : undefined;
  };

  draw();
  item.show();
  return [item, badgeView, sidecar.feed.onChange(draw), sidecar.onConnectionChange(draw)];
}

export function showMute(sidecar: Sidecar): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("mute", vscode.StatusBarAlignment.Left, -1);
  item.name = "Callboard Mute";
  item.tooltip = "Callboard shows no notifications. Click to change that.";
  item.command = "callboard.mute";

  let timer: NodeJS.Timeout | undefined;
  const draw = (mute: Notifications["mute/changed"]) => {
    clearTimeout(timer);
    const end = mute.until ? Date.parse(mute.until) : Infinity;
    const left = end - Date.now();
    if (!mute.muted || left <= 0) return item.hide();
    const format = left < DAY_MS ? ({ timeStyle: "short" } as const) : ({ dateStyle: "medium" } as const);
    const words = mute.until ? `Muted until ${new Date(end).toLocaleString(undefined, format)}` : "Muted";
    item.text = `$(bell-slash) ${words}`;
    item.accessibilityInformation = { label: `Callboard: ${words}` };
    item.show();
    // Timers pause while the machine sleeps, so this one is never long.
    timer = setTimeout(draw, Math.min(left, 60_000), mute);
  };

  // The next sidecar says so again if it is muted.
  return [item, sidecar.on("mute/changed", draw), sidecar.onConnectionChange(() => sidecar.connected || draw({ muted: false, until: null }))];
}
