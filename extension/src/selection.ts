import * as vscode from "vscode";

const MEMORY_KEY = "selected";

/** The session that the Board highlights and the Session view shows. It outlives a reload. */
export class Selection {
  id: string | null;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(private readonly memory: vscode.Memento) {
    this.id = memory.get(MEMORY_KEY, null);
  }

  set(id: string): void {
    if (id === this.id) return;
    this.id = id;
    this.changed.fire();
    void this.memory.update(MEMORY_KEY, id);
  }
}
