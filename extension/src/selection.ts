// Where the person is: the selected session, and the host's moves of the keyboard focus.
import * as vscode from "vscode";

const STORAGE_KEY = "selected";

/** The session that the Board highlights and the Session view shows. It outlives a reload. */
export class Selection {
  id: string | null;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(private readonly storage: vscode.Memento) {
    this.id = storage.get(STORAGE_KEY, null);
  }

  set(id: string): void {
    if (id === this.id) return;
    this.id = id;
    this.changed.fire();
    void this.storage.update(STORAGE_KEY, id);
  }
}

// It takes a round trip for the host to move the focus. A key that is pressed meanwhile lands where the focus was,
// and must answer nothing there.

/** The moves since the window opened. A page is sent `ended`, and returns it with each request that a key caused. */
export const focusMoves = { begun: 0, ended: 0 };

export const isFocusMoving = () => focusMoves.begun > focusMoves.ended;

/** Whether a move has begun that the page had not drawn. A click gives no count, since it lands where it is aimed. */
export const hasFocusMovedSince = (drawn: number | undefined) => typeof drawn === "number" && drawn < focusMoves.begun;
