// Whether a key is meant for the ask that has the keyboard.
import { request } from "../host";
import type { World } from "../world";
import { isGranted } from "./controls";

// A digit this soon after a letter is part of a text whose box has gone. After a shortcut, it is meant for what that opens.
const TYPING_TIMEOUT = 1000;

let world: World | undefined;
let byPointer = false;
let typedAt = -Infinity;

const isTyping = () => performance.now() - typedAt < TYPING_TIMEOUT;
const isInBox = ({ target }: KeyboardEvent) => (target as Element).matches("input, textarea");
const isDigit = (event: KeyboardEvent) => /^[0-9]$/.test(event.key) && !(event.ctrlKey || event.altKey || event.metaKey);

/** The page is about to show this. */
export function drawing(next: World): void {
  if (next.wish !== world?.wish) typedAt = -Infinity;
  world = next;
}

/** Goes with whatever a key asks of the host, which ignores it if it has moved the keyboard since. */
export const movesDrawn = () => (byPointer ? undefined : world?.moves);

/** Presses the button that bears this digit, so that keys and clicks pass the same guard. */
export function pressDigit(event: KeyboardEvent, scope: Element | null): void {
  if (!isDigit(event) || event.repeat || isTyping() || isInBox(event)) return;
  const { wish, selected } = world!;
  if (wish?.on === "session" && wish.id === selected && !isGranted(wish)) return;
  // The button may open a box, which must not get the digit.
  event.preventDefault();
  scope?.querySelector<HTMLElement>(`[data-digit="${event.key}"]`)?.click();
}

/** Escape takes back the latest answer that is held, and then does nothing else. */
function pressUndo(event: KeyboardEvent): void {
  const isHolding = Object.keys(world?.held ?? {}).length > 0;
  // The page may not have heard yet of an answer that it has just given.
  if (!event.repeat && (isHolding || world?.settings.undoAnswers)) void request("undoAnswer");
  if (!isHolding) return;
  event.preventDefault();
  event.stopPropagation();
}

function keyDown(event: KeyboardEvent): void {
  byPointer = false;
  if (event.key === "Escape" && !event.isComposing) pressUndo(event);
  if (/^(Shift|Control|Alt|Meta)$/.test(event.key)) return;
  if (isDigit(event) && !isInBox(event) && !isTyping()) return;
  // Any key that writes nothing, such as an arrow or Tab, ends the text.
  typedAt = /^(.|F\d+|Backspace)$/u.test(event.key) ? performance.now() : -Infinity;
}

addEventListener("keydown", keyDown, true);
addEventListener("blur", () => (byPointer = false));
addEventListener("pointerdown", () => ([byPointer, typedAt] = [true, -Infinity]), true);
