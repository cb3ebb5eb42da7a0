// The editor may throw a page away in the middle of a reply. The host then finishes with the draft as the page would have.
import { promptOf, withWords, type Outcome } from "../messages";
import type { Backstage } from "./page";

function keep({ kept, pages }: Backstage, key: string, value: unknown): void {
  kept.set(key, value);
  pages.forEach((page) => page.post({ type: "kept", values: [[key, value]] }));
}

/** Or it would look unsent, and be sent again. */
export function clearSentDraft(backstage: Backstage, id: string, sent: string): void {
  const { kept } = backstage;
  if (promptOf(kept.get(`${id} draft`) ?? "", kept.get(`${id} images`) ?? []) !== sent) return;
  keep(backstage, `${id} draft`, "");
  keep(backstage, `${id} images`, []);
  backstage.typed.changed(`${id} draft`);
}

export function addDictated(backstage: Backstage, id: string, outcome: Outcome<unknown> | undefined): void {
  const words = (outcome?.result as { text: string } | undefined)?.text;
  if (words) keep(backstage, `${id} draft`, withWords(backstage.kept.get(`${id} draft`) ?? "", words));
}
