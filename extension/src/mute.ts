// Says in the status bar that notifications from all sessions are muted, for as long as they are.
import * as vscode from "vscode";
import type { Notifications } from "@protocol";
import type { Sidecar } from "./sidecar/sidecar";

const DAY_MS = 24 * 3600 * 1000;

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
    // A timer stands still while the machine sleeps, so none is long.
    timer = setTimeout(draw, Math.min(left, 60_000), mute);
  };

  // The next sidecar says so again if it is muted.
  return [item, sidecar.on("mute/changed", draw), sidecar.onLink(() => sidecar.connected || draw({ muted: false, until: null }))];
}
