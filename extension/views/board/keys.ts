// Arrows, Enter and the digits. A "stop" is a group's header or a card.
import { pressDigit } from "../parts/ask";

export function handleKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const stops = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("[data-stop]")];
  const here = target.closest<HTMLElement>("[data-stop]");
  if (!here || event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape") return here.focus();
  if (target instanceof HTMLTextAreaElement) return;
  pressDigit(event, here);

  const index = stops.indexOf(here);
  const header = stops.slice(0, index + 1).findLast((stop) => stop.ariaExpanded !== null);
  const moves: Partial<Record<string, () => void>> = {
    ArrowDown: () => stops[index + 1]?.focus(),
    ArrowUp: () => stops[index - 1]?.focus(),
    Home: () => stops[0]?.focus(),
    End: () => stops.at(-1)?.focus(),
    ArrowLeft: () => (here.ariaExpanded === "true" ? here.click() : header?.focus()),
    ArrowRight: () => here.ariaExpanded === "false" && here.click(),
  };
  const move = moves[event.key];
  if (move) event.preventDefault();
  move?.();
}
