// What every view starts from.
import "@vscode/codicons/dist/codicon.css";
import "./parts/base.css";
import "./parts/parts.css";
import { render, type ComponentType } from "preact";
import type { Delta } from "./shared/messages";
import { editor, listen, onFailure } from "./host";
import { dropOrphanedFailure, showFailure } from "./parts/failure";
import { drawing } from "./parts/keyboard";
import { Pending } from "./parts/pending";
import { announceNewAsks } from "./parts/speech";
import type { ViewState } from "./state";

function patched<Row>(rows: Map<string, Row> | undefined, { put, drop }: Delta<Row>): Map<string, Row> {
  if (rows && put.length + drop.length === 0) return rows;
  const next = new Map([...(rows ?? []), ...put]);
  drop.forEach((key) => next.delete(key));
  return next;
}

/** Draws the view after the host's first update, and again with each change. */
export function mount(View: ComponentType<{ viewState: ViewState }>): void {
  let viewState: ViewState | undefined;
  let frame: number | undefined;
  // However many changes come between two frames, they are drawn once.
  const draw = (change: Partial<ViewState>) => {
    viewState = { ...viewState, ...change } as ViewState;
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      // A focus request may come before the first update.
      if (!viewState?.connection) return;
      drawing(viewState);
      render(<><View viewState={viewState} /><Pending viewState={viewState} /></>, document.querySelector("main")!);
      dropOrphanedFailure();
      announceNewAsks(viewState);
    });
  };
  listen("update", ({ changed, sessions, asks }) => {
    editor.postMessage({ type: "updated" });
    draw({ ...changed, sessions: patched(viewState?.sessions, sessions), asks: patched(viewState?.asks, asks) });
  });
  listen("focus", ({ focusRequest }) => draw({ focusRequest }));
  onFailure(showFailure);
  // The editor brings back only those tabs that have a state.
  editor.setState({});
  editor.postMessage({ type: "ready" });
}
