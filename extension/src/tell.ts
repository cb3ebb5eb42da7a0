// Every message to the person passes through here, because the editor finds markup in plain strings.
import * as vscode from "vscode";
import { failureOf } from "./failures";
import { log, messageOf } from "./log";
import type { Failure } from "./messages";

const ZERO_WIDTH_SPACE = "\u200b";

/** Notifications turn `[a](command:b)` into a link, and pickers turn `$(a)` into an icon. */
export const plain = (text: string) => text.replace(/(?<=[\]$])\(/g, `${ZERO_WIDTH_SPACE}(`);

type Buttons = [label: string, action: () => unknown][];

type Level = "Information" | "Warning" | "Error";

// The longest that the editor leaves a notification up by itself.
const FADE_TIMEOUT = 15_000;
/** The messages that may still be in sight, each as the way to show it again. */
const told = new Set<() => void>();

/** Whether a message about something that the person did may still be in sight. */
export const isTelling = () => told.size > 0;

export function countAsTold(closed: Thenable<unknown>, again: () => void): void {
  told.add(again);
  setTimeout(() => told.delete(again), FADE_TIMEOUT);
  void closed.then(() => told.delete(again));
}

/** The editor can only put away all notifications at once, so those messages are shown again. */
export async function hideNotices(): Promise<void> {
  const messages = [...told];
  await vscode.commands.executeCommand("notifications.hideToasts");
  for (const again of messages) if (told.delete(again)) again();
}

/** Shows a notification, and runs the action of the button that is clicked. Nobody waits for that. */
export function tell(level: Level, text: string, buttons: Buttons = []): void {
  countAsTold(notify(text, buttons, level), () => tell(level, text, buttons));
}

/** Resolves when the notification is closed, which is not when it fades. */
export function notify(text: string, buttons: Buttons, level: Level = "Information"): Thenable<void> {
  const items = buttons.map(([label, action]) => ({ title: plain(label), action }));
  return vscode.window[`show${level}Message`](plain(text), ...items).then((item) => void (item && attempt(item.action)));
}

export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(plain(question), { modal: true, detail }, button)) === button;
}

/** For a question that may come up while the person types: Enter and Space press the first button, which declines. */
export async function confirmUnasked(question: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(plain(question), { modal: true, detail }, "Ignore", button)) === button;
}

/** Says in the status bar what is going on, for as long as it takes. */
export async function during<T>(title: string, work: Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plain(title) }, () => work);
}

/** For a success that shows nowhere else. It fades by itself. */
export function mention(text: string): void {
  vscode.window.setStatusBarMessage(plain(text), 5000);
}

export function tellFailure({ text, buttons }: Failure, more: Buttons = []): void {
  const own: Buttons = buttons.map(({ label, command, argument }) => [label, () => vscode.commands.executeCommand(`callboard.${command}`, argument)]);
  tell("Error", text, [...own, ...more]);
}

/** Runs something that the person asked for, and tells them if it fails. */
export async function attempt<T>(action: () => T, show: (failure: Failure) => void = tellFailure): Promise<Awaited<T> | undefined> {
  try {
    return await action();
  } catch (error) {
    log.warn(messageOf(error));
    show(failureOf(error));
    return undefined;
  }
}

/** If something that carries a prompt of the person's fails, they can try again, or have their words back. */
export async function keepingPrompt(prompt: string | null | undefined, action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!prompt) throw error;
    tellFailure(failureOf(error), [
      ["Try Again", () => keepingPrompt(prompt, action)],
      ["Copy the Prompt", () => vscode.env.clipboard.writeText(prompt)],
    ]);
  }
}
