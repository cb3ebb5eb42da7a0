// Saves a list's scroll position as the row at its top, since the rows above may come back with other heights.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { readSaved, save } from "../saved";

// A row gets its real height only after it has come into sight.
const FRAMES_TO_SETTLE = 5;

interface Position {
  anchor: string;
  offset: number;
  at: number;
}

/**
 * The rows bear a `data-anchor`. The list starts at its top if any of `news`, the times of what it shows there,
 * came after the person last scrolled.
 */
export function useSavedScroll(list: RefObject<HTMLElement | null>, owner: string, name: string, news = (): string[] => []): void {
  useLayoutEffect(() => {
    const box = list.current!;
    const stop = new AbortController();
    const offsetOf = (row: Element) => row.getBoundingClientRect().top - box.getBoundingClientRect().top;
    let wanted = readSaved<Position | "">(owner, name) || undefined;
    // Next Ask or a link may already have put the keyboard on a row, which stays in sight.
    const isLed = document.activeElement !== box && box.contains(document.activeElement);
    if (isLed || news().some((time) => wanted && Date.parse(time) > wanted.at)) wanted = undefined;
    if (!isLed) box.scrollTop = 0;

    // The rows come bit by bit, so it tries until it gets there or the person takes over.
    const rows = new MutationObserver(() => goBack());
    function goBack(frames = FRAMES_TO_SETTLE) {
      const row = wanted && box.querySelector(`[data-anchor="${CSS.escape(wanted.anchor)}"]`);
      if (!row || !wanted) return;
      box.scrollTop += offsetOf(row) - wanted.offset;
      if (Math.abs(offsetOf(row) - wanted.offset) >= 1) return;
      rows.disconnect();
      if (frames > 0) requestAnimationFrame(() => goBack(frames - 1));
    }
    if (wanted) rows.observe(box, { childList: true, subtree: true });
    goBack();
    // A row that moves can scroll the list too, and that is no sign that the person has seen the news.
    let touchedAt = Date.now();
    const takeOver = () => {
      rows.disconnect();
      wanted = undefined;
      touchedAt = Date.now();
    };
    for (const type of ["wheel", "pointerdown", "keydown", "focusin"]) {
      document.addEventListener(type, takeOver, { capture: true, passive: true, signal: stop.signal });
    }

    const remember = () => {
      if (wanted) return;
      const all = [...box.querySelectorAll<HTMLElement>("[data-anchor]")];
      const row = box.scrollTop > 0 && (all.findLast((each) => offsetOf(each) < 1) ?? all[0]);
      save(owner, name, row ? { anchor: row.dataset.anchor, offset: offsetOf(row), at: touchedAt } : "");
    };
    box.addEventListener("scrollend", remember, stop);
    return () => (stop.abort(), rows.disconnect());
  }, []);
}
