import { useLayoutEffect } from "preact/hooks";
import type { World } from "../world";
import { grantFocus } from "../parts/controls";

/** Keeps the keyboard where it was or is wished, and the selected card in sight. */
export function useAttention(list: { current: HTMLElement | null }, { wish, selected }: World, held: boolean): void {
  const cardOf = (id: string) => list.current?.querySelector<HTMLElement>(`[data-session="${CSS.escape(id)}"]`);
  // Moving an element takes the focus from it, and an answer takes its button away.
  const focused = document.hasFocus() ? document.activeElement : null;
  const around = focused?.closest("[data-session]");
  useLayoutEffect(() => {
    if (document.activeElement !== document.body) return;
    const next = focused?.isConnected ? focused : around;
    if (next instanceof HTMLElement && list.current?.contains(next)) next.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    if (wish?.on === "session" && wish.id === selected) grantFocus(wish, cardOf(wish.id));
  });
  useLayoutEffect(() => {
    if (selected && !held) cardOf(selected)?.scrollIntoView({ block: "nearest" });
  }, [selected]);
}
