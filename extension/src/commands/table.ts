// A table of commands, each of which asks for what it lacks and calls a verb.
import * as vscode from "vscode";
import type { Actions } from "../actions";
import type { Documents } from "../documents";
import type { Failure } from "../messages";
import type { Previews } from "../pages/previews";
import type { Selection } from "../selection";
import type { Sidecar } from "../sidecar/sidecar";
import type { Starter } from "../starter";
import type { Tabs } from "../tabs/tabs";
import { attempt } from "../tell";

export interface Parts {
  sidecar: Sidecar;
  tabs: Tabs;
  selection: Selection;
  actions: Actions;
  starter: Starter;
  documents: Documents;
  previews: Previews;
}

/** By the id after `callboard.`. */
export type Commands = Record<string, (...args: never[]) => unknown>;

const registered: Commands = {};

/** How each page shows a failure, by the number that its menus pass along. */
export const pagesOfMenus = new Map<number | undefined, (failure: Failure) => void>();

/** The person is told why one fails: in the view whose menu it came from, or else by a notification. */
export function register(commands: Commands): vscode.Disposable[] {
  Object.assign(registered, commands);
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`callboard.${name}`, (...args: never[]) => {
      const menu = args[0] as { callboardPage?: number } | undefined;
      return attempt(() => command(...args), pagesOfMenus.get(menu?.callboardPage));
    }),
  );
}

/** For a caller that shows the failure itself. */
export const runCommand = (name: string, argument: unknown) => registered[name]!(argument as never);
