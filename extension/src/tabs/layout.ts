// Places tabs among the editor's groups. The editor's API can't change the layout, so this uses its commands.
import * as vscode from "vscode";

export type Split = "right" | "down";

export interface Place {
  viewColumn: vscode.ViewColumn;
  index: number;
  /** The tab is the active one of its group. */
  shown: boolean;
}

/** A group, or several that divide it the other way than the level above. */
interface Cell {
  size: number;
  groups?: Cell[];
}

export interface Grid {
  orientation: number;
  groups: Cell[];
}

const SIDE_BY_SIDE = 0;

const run = vscode.commands.executeCommand;
const ORDINALS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

const allTabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);

let tags = 0;

/** The editor doesn't say which tab holds which terminal, so each name ends in a number of invisible digits. */
export const newTag = () => `\u2063${(++tags).toString(2).replaceAll("0", "\u2060").replaceAll("1", "\u2061")}`;

/** There are several once the editor has copied one. */
export function allTagged(tag: string): vscode.Tab[] {
  return allTabs().filter(({ input, label }) => input instanceof vscode.TabInputTerminal && label.endsWith(tag));
}

export const findTagged = (tag: string): vscode.Tab | undefined => allTagged(tag)[0];

export const findMisopened = () => allTabs().find(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === "vscode-terminal");

/** Whether showing this tab would hide the editor that the person is in. */
export function wouldCover(tag: string): boolean {
  const tab = findTagged(tag);
  return tab !== undefined && tab.group.isActive && !tab.isActive;
}

export function placeOf(tab: vscode.Tab): Place {
  return { viewColumn: tab.group.viewColumn, index: tab.group.tabs.indexOf(tab), shown: tab.isActive };
}

/**
 * The group for a new tab. It goes by number, since the editor locks a group that begins with a terminal, and then
 * passes it over.
 */
export async function groupFor(split: Split | null | undefined): Promise<vscode.ViewColumn> {
  const { tabs, viewColumn } = vscode.window.tabGroups.activeTabGroup;
  if (tabs.length === 0 || !split) return viewColumn;
  await run(split === "right" ? "workbench.action.newGroupRight" : "workbench.action.newGroupBelow");
  // A new group is numbered just after the one that it was split from.
  return viewColumn + 1;
}

/**
 * Opens a tab and leaves the active group as it is, which only `Beside` does. A blank editor goes first, or else the
 * side group would be locked, and each further tab would get one more group.
 */
export async function openBeside(open: (viewColumn: vscode.ViewColumn) => Promise<void>): Promise<void> {
  const { tabGroups } = vscode.window;
  if (tabGroups.activeTabGroup.tabs.length === 0) return open(vscode.ViewColumn.Active);
  const blank = await vscode.workspace.openTextDocument();
  await vscode.window.showTextDocument(blank, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false });
  await open(vscode.ViewColumn.Beside).finally(() => closeDocument(blank.uri));
}

/** Like `openBeside`. Every command that makes a group below moves the focus, so one is made beside, and the grid is redrawn. */
export async function openBelow(open: (viewColumn: vscode.ViewColumn) => Promise<void>): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  await openBeside(open);
  if (vscode.window.tabGroups.all.length > all.length) await setGrid(stacked(await readGrid(), activeTabGroup.viewColumn + 1));
}

/** The grid with this group below the one to its left. */
function stacked({ orientation, groups }: Grid, viewColumn: number): Grid {
  let seen = 0;
  const redraw = (cells: Cell[], sideBySide: boolean): Cell[] =>
    cells.reduce<Cell[]>((done, { size, groups: inner }) => {
      if (!inner) {
        if (++seen !== viewColumn || !sideBySide) return [...done, { size }];
        return [...done.slice(0, -1), { size: done.at(-1)!.size + size, groups: [{ size }, { size }] }];
      }
      const within = redraw(inner, !sideBySide);
      // The editor allows no row that holds only one column.
      return within.length > 1 ? [...done, { size, groups: within }] : [...done, { size: size / 2 }, { size: size / 2 }];
    }, []);
  const cells = redraw(groups, orientation === SIDE_BY_SIDE);
  return cells.length > 1 ? { orientation, groups: cells } : { orientation: 1 - orientation, groups: cells[0]!.groups! };
}

export async function closeDocument(uri: vscode.Uri): Promise<void> {
  const showsIt = ({ input }: vscode.Tab) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString();
  await vscode.window.tabGroups.close(allTabs().filter(showsIt), true);
}

export async function focusGroup(viewColumn: vscode.ViewColumn): Promise<void> {
  const ordinal = ORDINALS[viewColumn - 1];
  await run(ordinal ? `workbench.action.focus${ordinal}EditorGroup` : "workbench.action.focusLastEditorGroup");
}

/** Moves the tab that a group shows. */
export async function moveShown({ viewColumn, index }: Place): Promise<void> {
  await focusGroup(viewColumn);
  await run("moveActiveEditor", { to: "position", by: "tab", value: index + 1 });
}

export async function showAt(viewColumn: vscode.ViewColumn, index: number): Promise<void> {
  await focusGroup(viewColumn);
  await run("workbench.action.openEditorAtIndex", index);
}

export const readGrid = () => run<Grid>("vscode.getEditorLayout");
export const setGrid = (grid: Grid) => run("vscode.setEditorLayout", grid);
