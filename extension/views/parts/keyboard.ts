// Whether a key is meant for the ask that has the keyboard.
import { request } from "../host";
import type { ViewState } from "../state";
import { isFocusApplied } from "./controls";

// A digit this soon after a letter is part of a text whose box has gone. After a shortcut, it is meant for what that opens.
const TYPING_TIMEOUT = 1000;

let viewState: ViewState | undefined;
let byPointer = false;
let typedAt = -Infinity;

const isTyping = () => performance.now() - typedAt < TYPING_TIMEOUT;
const isInBox = ({ target }: KeyboardEvent) => (target as Element).matches("input, textarea");
const isDigit = (event: KeyboardEvent) => /^[0-9]$/.test(event.key) && !(event.ctrlKey || event.altKey || event.metaKey);

/** Call this before the page draws a new state. */
export function drawing(next: ViewState): void {
  if (next.focusRequest !== viewState?.focusRequest) typedAt = -Infinity;
  viewState = next;
}

/** This goes with each request that a key causes. The host ignores the request if it has moved the focus since. */
export const focusMovesDrawn = () => (byPointer ? undefined : viewState?.focusMoves);

/** Presses the button that bears this digit, so that keys and clicks pass the same guard. */
export function pressDigit(event: KeyboardEvent, scope: Element | null): void {
  if (!isDigit(event) || event.repeat || isTyping() || isInBox(event)) return;
  const { focusRequest, selected } = viewState!;
  if (focusRequest?.on === "session" && focusRequest.id === selected && !isFocusApplied(focusRequest)) return;
  // The button may open a box, which must not get the digit.
  event.preventDefault();
  scope?.querySelector<HTMLElement>(`[data-digit="${event.key}"]`)?.click();
}

/** Escape takes back the latest answer that can be undone, and then does nothing else. */
function pressUndo(event: KeyboardEvent): void {
  const isHolding = Object.keys(viewState?.undoable ?? {}).length > 0;
  // The page may not have heard yet of an answer that it has just given.
  if (!event.repeat && (isHolding || viewState?.settings.undoAnswers)) void request("undoAnswer");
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
