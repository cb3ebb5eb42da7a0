// What every view starts from.
import "@vscode/codicons/dist/codicon.css";
import "./parts/base.css";
import "./parts/parts.css";
import { render, type ComponentType } from "preact";
import type { Delta } from "../src/messages";
import { editor, listen, onFailure } from "./host";
import { dropOrphanedFailure, showFailure } from "./parts/failure";
import { drawing } from "./parts/keyboard";
import { Pending } from "./parts/pending";
import { announceNewAsks } from "./parts/speech";
import type { World } from "./world";

function patched<Row>(rows: Map<string, Row> | undefined, { put, drop }: Delta<Row>): Map<string, Row> {
  if (rows && put.length + drop.length === 0) return rows;
  const next = new Map([...(rows ?? []), ...put]);
  drop.forEach((key) => next.delete(key));
  return next;
}

/** Draws the view once the host has spoken, and again with each change. */
export function mount(View: ComponentType<{ world: World }>): void {
  let world: World | undefined;
  let frame: number | undefined;
  // However many changes come between two frames, they are drawn once.
  const draw = (change: Partial<World>) => {
    world = { ...world, ...change } as World;
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      // A wish may come before the first update.
      if (!world?.link) return;
      drawing(world);
      render(<><View world={world} /><Pending world={world} /></>, document.querySelector("main")!);
      dropOrphanedFailure();
      announceNewAsks(world);
    });
  };
  listen("update", ({ changed, sessions, asks }) => {
    editor.postMessage({ type: "updated" });
    draw({ ...changed, sessions: patched(world?.sessions, sessions), asks: patched(world?.asks, asks) });
  });
  listen("wish", ({ wish }) => draw({ wish }));
  onFailure(showFailure);
  // The editor brings back only those tabs that have a state.
  editor.setState({});
  editor.postMessage({ type: "ready" });
}
