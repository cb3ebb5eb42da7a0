// Registers tables of commands. Each command asks for what it lacks and calls a verb.
import * as vscode from "vscode";
import type { Actions } from "../actions";
import type { Documents } from "../documents";
import { attempt } from "../notifications";
import { Page } from "../pages/page";
import type { Previews } from "../pages/previews";
import type { Selection } from "../selection";
import type { Sidecar } from "../sidecar/sidecar";
import type { Starter } from "../starter";
import type { Tabs } from "../tabs/tabs";

/** What a command may use. */
export interface Parts {
  sidecar: Sidecar;
  tabs: Tabs;
  selection: Selection;
  actions: Actions;
  starter: Starter;
  documents: Documents;
  previews: Previews;
}

/** The keys are the commands' ids, less `callboard.`. */
export type Commands = Record<string, (...args: never[]) => unknown>;

const registered: Commands = {};

const pageOf = (menu: unknown) => Page.open.get((menu as { callboardPage?: number } | undefined)?.callboardPage ?? 0);

/** Gives the focus back to the page whose menu ran the command. The editor doesn't always do that. */
export const refocusing = <T>(command: (menu: T) => unknown) => async (menu: T) => {
  await pageOf(menu)?.focus();
  await command(menu);
};

/** A command's failure is shown in the view whose menu ran it, or else as a notification. */
export function register(commands: Commands): vscode.Disposable[] {
  Object.assign(registered, commands);
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`callboard.${name}`, (...args: never[]) => attempt(() => command(...args), pageOf(args[0])?.showFailure)),
  );
}

/** Runs a command for a caller that shows the failure itself. */
export const runCommand = (name: string, argument: unknown) => registered[name]!(argument as never);
