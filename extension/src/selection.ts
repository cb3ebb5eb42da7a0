import * as vscode from "vscode";

/** The session that the Board highlights and the Session view shows. */
export class Selection {
  id: string | null = null;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  set(id: string): void {
    if (id === this.id) return;
    this.id = id;
    this.changed.fire();
  }
}
