// The editor may throw a page away in the middle of a reply. The host then finishes with the draft as the page would have.
import { promptOf, withWords, type Outcome, type ToView } from "../messages";
import type { Kept } from "./kept";
import type { TypedTexts } from "./typed";

interface Drafts {
  kept: Kept;
  typed: TypedTexts;
  pages: ReadonlySet<{ post(message: ToView): void }>;
}

function keep({ kept, pages }: Drafts, key: string, value: unknown): void {
  kept.set(key, value);
  pages.forEach((page) => page.post({ type: "kept", values: [[key, value]] }));
}

/** Or it would look unsent, and be sent again. */
export function clearSentDraft(drafts: Drafts, id: string, sent: string): void {
  const { kept } = drafts;
  if (promptOf(kept.get(`${id} draft`) ?? "", kept.get(`${id} images`) ?? []) !== sent) return;
  keep(drafts, `${id} draft`, "");
  keep(drafts, `${id} images`, []);
  drafts.typed.changed(`${id} draft`);
}

export function addDictated(drafts: Drafts, id: string, outcome: Outcome<unknown> | undefined): void {
  const words = (outcome?.result as { text: string } | undefined)?.text;
  if (words) keep(drafts, `${id} draft`, withWords(drafts.kept.get(`${id} draft`) ?? "", words));
}
