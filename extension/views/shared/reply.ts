// The reply box's draft, and the prompt that is made of it.
import type { AskTexts } from "./ask-texts";
import type { Outcome } from "./messages";
import type { SavedState } from "./saved-state";

/** An agent takes an image as its path on a line of its own. */
export const promptOf = (draft: string, images: string[]) => [draft, ...images].filter(Boolean).join("\n");

/** The reverse of `promptOf`. An image is recognised by the name that the sidecar gave its file. */
export function splitPrompt(prompt: string): { text: string; images: string[] } {
  const lines = prompt.split("\n");
  const end = lines.findLastIndex((line) => !/^(\/|\w:\\).*[/\\]pasted[/\\][0-9a-f]{16}\.\w+$/.test(line)) + 1;
  return { text: lines.slice(0, end).join("\n"), images: lines.slice(end) };
}

export const appendDictated = (draft: string, dictated: string) => (/\S$/.test(draft) ? `${draft} ${dictated}` : draft + dictated);

// A page may be closed in the middle of a reply. The host then updates the draft in its place, with these two.

/** A draft that stayed would look unsent, and be sent again. */
export function clearSentDraft(saved: SavedState, askTexts: AskTexts, id: string, sent: string): void {
  if (promptOf(saved.get(`${id} draft`) ?? "", saved.get(`${id} images`) ?? []) !== sent) return;
  saved.share(`${id} draft`, "");
  saved.share(`${id} images`, []);
  askTexts.changed(`${id} draft`);
}

export function addDictated(saved: SavedState, id: string, outcome: Outcome<unknown> | undefined): void {
  const words = (outcome?.result as { text: string } | undefined)?.text;
  if (words) saved.share(`${id} draft`, appendDictated(saved.get(`${id} draft`) ?? "", words));
}
