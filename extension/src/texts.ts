// Read-only documents. An address says what to read, so a tab that comes back after a reload is filled again.
import * as vscode from "vscode";
import { messageOf } from "./log";
import type { Sidecar } from "./sidecar/sidecar";

export class Texts {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();

  constructor(
    private readonly scheme: string,
    private readonly read: (uri: vscode.Uri) => Promise<string>,
    sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    const unread = () => vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === scheme && !this.texts.has(uri.toString()));
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.texts.get(uri.toString()) ?? this.readAgain(uri),
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
      sidecar.onLink(() => sidecar.connected && unread().forEach(({ uri }) => this.changed.fire(uri))),
    );
  }

  /** Reads it afresh, so that a failure is thrown before any tab opens. */
  async load(path: string, query = ""): Promise<{ uri: vscode.Uri; text: string }> {
    const text = await this.read(vscode.Uri.from({ scheme: this.scheme, path, query }));
    return { uri: this.put(path, text, query), text };
  }

  /** An editor that has this address open follows. */
  put(path: string, text: string, query = ""): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: this.scheme, path, query });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }

  private async readAgain(uri: vscode.Uri): Promise<string> {
    try {
      const text = await this.read(uri);
      this.texts.set(uri.toString(), text);
      return text;
    } catch (error) {
      return `This can't be shown. ${messageOf(error)}`;
    }
  }
}
