// The editor doesn't restore an extension's terminals, so we save their places and restore them ourselves.
import * as vscode from "vscode";
import { findMisopened, findTagged, focusGroup, moveShown, placeOf, readGrid, setGrid, showAt, type Grid, type Place } from "./layout";
import type { Tab } from "./tab";

/** A tab that was in the panel has no place. */
export interface SavedTab extends Partial<Place> {
  id: string;
  front: boolean;
  temporary?: boolean;
}

interface Groups {
  grid: Grid;
  /** For each group, the index of the tab that it shows. */
  shown: number[];
  active: number;
}

/** Until a window has restored its own editors, it opens a terminal as if it were a file. Showing the terminal works round that. */
async function whenOpen(tab: Tab): Promise<void> {
  let listener: vscode.Disposable | undefined;
  const misopened = new Promise((resolve) => (listener = vscode.window.tabGroups.onDidChangeTabs(() => findMisopened() && resolve(true))));
  await Promise.race([tab.ready, misopened]);
  listener?.dispose();
  const viewColumn = findMisopened()?.group.viewColumn;
  if (!viewColumn) return;
  await focusGroup(viewColumn);
  tab.terminal?.show();
  await tab.ready;
  const left = findMisopened();
  if (left) await vscode.window.tabGroups.close(left, true);
}

export class SavedTabs {
  constructor(private readonly state: vscode.Memento) {}

  get tabs(): SavedTab[] {
    return this.state.get<SavedTab[]>("tabs", []);
  }

  async save(tabs: SavedTab[]): Promise<void> {
    this.put("tabs", tabs);
    if (tabs.length === 0) return;
    const { all, activeTabGroup } = vscode.window.tabGroups;
    const inOrder = all.toSorted((a, b) => a.viewColumn - b.viewColumn);
    const shown = inOrder.map((group) => group.tabs.findIndex(({ isActive }) => isActive));
    this.put("groups", { shown, active: activeTabGroup.viewColumn, grid: await readGrid() } satisfies Groups);
  }

  /** `create` opens one tab, in front of its group. */
  async bringBack(tabs: SavedTab[], create: (savedTab: SavedTab) => Tab): Promise<void> {
    if (tabs.length === 0) return;
    const groups = this.state.get<Groups>("groups");
    // A group that held only our tabs may have closed with them.
    if (groups && groups.shown.length > vscode.window.tabGroups.all.length) await setGrid(groups.grid);
    for (const savedTab of tabs) {
      const tab = create(savedTab);
      await whenOpen(tab);
      const [made, { index }] = [findTagged(tab.tag), savedTab];
      if (made && index !== undefined && index !== placeOf(made).index) await moveShown({ ...placeOf(made), index });
    }
    // Each new tab covered whatever was there, so put back what the person was looking at.
    for (const { viewColumn, tabs: groupTabs } of vscode.window.tabGroups.all) {
      const index = groups?.shown[viewColumn - 1] ?? -1;
      if (groupTabs[index]?.isActive === false) await showAt(viewColumn, index);
    }
    if (groups && groups.active <= vscode.window.tabGroups.all.length) await focusGroup(groups.active);
  }

  private put(key: string, value: unknown): void {
    if (JSON.stringify(value) !== JSON.stringify(this.state.get(key))) void this.state.update(key, value);
  }
}
