// Input boxes that save what was typed until it has been used, also through a reload.
import * as vscode from "vscode";
import { escapeMarkup } from "./notifications";

const KEY = "inputDrafts";
const MOST_DRAFTS = 30;
/** A box has one line, so this stands for a line break. The invisible character distinguishes it from a typed ⏎. */
const LINE_END = "\u2063⏎";

const toBox = (text: string) => text.replace(/\r\n?|\n/g, LINE_END);
const fromBox = (shown: string) => shown.replaceAll(LINE_END, "\n").replaceAll("\u2063", "");

let state: vscode.Memento;

export function saveDraftsIn(memento: vscode.Memento): void {
  state = memento;
}

const drafts = () => state.get<[key: string, text: string][]>(KEY, []);

export const draftOf = (key: string) => drafts().find(([each]) => each === key)?.[1];

export function saveDraft(key: string, text: string): void {
  const others = drafts().filter(([each]) => each !== key);
  void state.update(KEY, (text ? [...others, [key, text]] : others).slice(-MOST_DRAFTS));
}

/** Call this once the text has been delivered, so that no box offers it again. */
export function forgetDraft(text: string | null | undefined): void {
  void state.update(KEY, drafts().filter(([, saved]) => saved.trim() !== text?.trim()));
}

interface Asking {
  /** What the question is about, if a draft must not be offered for anything else. */
  about?: string;
  /** The answer may have several lines. */
  lines?: boolean;
}

/** Gives `undefined` when the person backs out. The box opens with its draft until `forgetDraft` is called. */
export function askFor(prompt: string, value = "", { about = "", lines = value.includes("\n") }: Asking = {}): Promise<string | undefined> {
  const key = JSON.stringify([prompt, value, about]);
  const box = Object.assign(vscode.window.createInputBox(), { prompt: escapeMarkup(prompt), value: toBox(draftOf(key) ?? value), ignoreFocusOut: true });
  const save = () => saveDraft(key, box.value === toBox(value) ? "" : fromBox(box.value));
  let before = box.value;
  let pasting: Promise<unknown> = Promise.resolve();
  return new Promise((resolve) => {
    box.onDidChangeValue((now) => {
      save();
      if (lines && mayBePaste(before, now)) pasting = restoreLines(box).then(save, () => undefined);
      before = now;
    });
    box.onDidAccept(async () => {
      await pasting;
      resolve(fromBox(box.value));
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      void pasting.then(() => box.dispose());
    });
    box.show();
  });
}

/** A browser may ask for permission to read the clipboard, so it is read only after a likely paste. */
function mayBePaste(before: string, now: string): boolean {
  let [start, end] = [0, 0];
  while (start < before.length && before[start] === now[start]) start++;
  while (start + end < before.length && before.at(-1 - end) === now.at(-1 - end)) end++;
  const added = now.slice(start, now.length - end);
  return added.length > 1 && added.includes(" ");
}

/** The editor turns a paste's line ends into spaces, and only the clipboard still has them. */
async function restoreLines(box: vscode.InputBox): Promise<void> {
  const pasted = (await vscode.env.clipboard.readText()).replace(/[\r\n]+$/, "");
  const flat = pasted.replace(/\r\n?|\n/g, " ");
  const at = box.value.lastIndexOf(flat);
  if (flat === pasted || at < 0) return;
  const upToCaret = box.value.slice(0, at) + toBox(pasted);
  box.value = upToCaret + box.value.slice(at + flat.length);
  box.valueSelection = [upToCaret.length, upToCaret.length];
}
