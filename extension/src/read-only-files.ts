// Read-only documents. An address says what to read, so a tab that comes back after a reload is filled again.
// They are a file system, since the editor doesn't restore the tabs of a text provider.
import * as vscode from "vscode";
import { messageOf } from "../views/shared/failures";
import type { Sidecar } from "./sidecar/sidecar";

interface File {
  content: Buffer;
  mtime: number;
}

const refuse = () => {
  throw vscode.FileSystemError.NoPermissions();
};

/** The methods of a file system that has no folders, and whose files can't be moved or deleted. */
export const SINGLE_FILES = { watch: () => new vscode.Disposable(() => {}), readDirectory: () => [], delete: refuse, rename: refuse };

export class ReadOnlyFiles {
  private readonly files = new Map<string, File>();
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();

  constructor(
    private readonly scheme: string,
    private readonly read: (uri: vscode.Uri) => Promise<string>,
    sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    const provider: vscode.FileSystemProvider = {
      ...SINGLE_FILES,
      onDidChangeFile: this.changed.event,
      stat: (uri) => this.file(uri).then(({ content, mtime }) => ({ type: vscode.FileType.File, ctime: 0, mtime, size: content.length })),
      readFile: async (uri) => (await this.file(uri)).content,
      createDirectory: refuse,
      writeFile: refuse,
    };
    const unread = () => vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === scheme && !this.files.has(uri.toString()));
    context.subscriptions.push(
      vscode.workspace.registerFileSystemProvider(scheme, provider, { isReadonly: true, isCaseSensitive: true }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.files.delete(uri.toString())),
      sidecar.onConnectionChange(() => sidecar.connected && unread().forEach(({ uri }) => this.fireChange(uri))),
    );
  }

  /** Reads the file afresh, so that a failure is thrown before any tab opens. An editor that has it open is updated. */
  async load(path: string, query = "", authority = ""): Promise<{ uri: vscode.Uri; text: string }> {
    const uri = vscode.Uri.from({ scheme: this.scheme, authority, path, query });
    const text = await this.read(uri);
    this.files.set(uri.toString(), asFile(text));
    this.fireChange(uri);
    return { uri, text };
  }

  private fireChange(uri: vscode.Uri): void {
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  private async file(uri: vscode.Uri): Promise<File> {
    try {
      const file = this.files.get(uri.toString()) ?? asFile(await this.read(uri));
      this.files.set(uri.toString(), file);
      return file;
    } catch (error) {
      return asFile(`This can't be shown. ${messageOf(error)}`);
    }
  }
}

const asFile = (text: string): File => ({ content: Buffer.from(text), mtime: Date.now() });
