// A table of commands, each of which asks for what it lacks and calls a verb.
import * as vscode from "vscode";
import type { Failure } from "../messages";
import { attempt } from "../tell";

/** By the id after `callboard.`. */
export type Commands = Record<string, (...args: never[]) => unknown>;

const registered: Commands = {};

/** Each page, by the number that its menus pass along. */
export const pagesOfMenus = new Map<number | undefined, { showFailure: (failure: Failure) => void; focus: () => unknown }>();

const pageOf = (menu: unknown) => pagesOfMenus.get((menu as { callboardPage?: number } | undefined)?.callboardPage);

/** For a command that leaves the person where they were. A menu that closes doesn't always give the keyboard back. */
export const inPlace = <T>(command: (menu: T) => unknown) => async (menu: T) => {
  await pageOf(menu)?.focus();
  await command(menu);
};

/** The person is told why one fails: in the view whose menu it came from, or else by a notification. */
export function register(commands: Commands): vscode.Disposable[] {
  Object.assign(registered, commands);
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`callboard.${name}`, (...args: never[]) => attempt(() => command(...args), pageOf(args[0])?.showFailure)),
  );
}

/** For a caller that shows the failure itself. */
export const runCommand = (name: string, argument: unknown) => registered[name]!(argument as never);
