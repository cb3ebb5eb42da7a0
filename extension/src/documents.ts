// Plain text in read-only editors: conversations, what commands print, previews, and the files of other machines.
import * as vscode from "vscode";
import { conversationOf, readConversation } from "../views/shared/transcript";
import { withProgress } from "./notifications";
import { ReadOnlyFiles } from "./read-only-files";
import type { Launcher } from "./sidecar/launcher";
import type { Sidecar } from "./sidecar/sidecar";

/** package.json recognises a conversation by this prefix, and wraps its lines. */
const CONVERSATION = "Callboard Conversation: ";
const PREVIEW = vscode.Uri.from({ scheme: "callboard-preview", path: "/Callboard Preview" });

const pathOf = (title: string) => `/${title.replace(/[/\\]/g, " ")}`;

export class Documents {
  private readonly texts: ReadOnlyFiles;
  private readonly hostFiles: ReadOnlyFiles;
  private previewed = "";
  private readonly previewChanged = new vscode.EventEmitter<vscode.Uri>();

  constructor(
    launcher: Launcher,
    private readonly sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    const read = async ({ path, query }: vscode.Uri) => {
      if (query && path.startsWith(pathOf(CONVERSATION))) return readConversation((params) => sidecar.call("log", params), query, vscode.env.language);
      // Anybody can make such an address, so it may run only this command.
      if (query === "usage") return launcher.print([query]);
      throw new Error("Its address names nothing to read.");
    };
    this.texts = new ReadOnlyFiles("callboard-text", read, sidecar, context);
    const readFromHost = async ({ path, query }: vscode.Uri) => (await sidecar.call("path/read", { session: query, path })).text;
    this.hostFiles = new ReadOnlyFiles("callboard-host", readFromHost, sidecar, context);
    const provider = { onDidChange: this.previewChanged.event, provideTextDocumentContent: () => this.previewed };
    context.subscriptions.push(vscode.workspace.registerTextDocumentContentProvider(PREVIEW.scheme, provider));
  }

  /** Sets the text of the search's single preview. An editor that has it open is updated. */
  preview(text: string): vscode.Uri {
    this.previewed = text;
    this.previewChanged.fire(PREVIEW);
    return PREVIEW;
  }

  /** Reads a file of a session's machine afresh, and gives the address that opens it. */
  async hostFile(host: string, session: string, path: string): Promise<vscode.Uri> {
    return (await withProgress(`Reading from ${host}`, this.hostFiles.load(path, session, host))).uri;
  }

  /** Shows a command's output, as the command line gives it. */
  async report(title: string, command: "usage"): Promise<void> {
    const { uri } = await withProgress(`Running callboard ${command}`, this.texts.load(pathOf(title), command));
    await vscode.window.showTextDocument(uri);
  }

  /** Opens a conversation at its end. `id` is a session's or the conversation's own. */
  async conversation(id: string, title: string): Promise<void> {
    const session = this.sidecar.feed.sessions.get(id);
    const loading = this.texts.load(pathOf(CONVERSATION + title), session ? conversationOf(session) : id);
    const { uri, text } = await withProgress("Reading the conversation", loading);
    const end = text.split("\n").length - 1;
    // Unlike `showTextDocument`, this takes a text of any length.
    await vscode.commands.executeCommand("vscode.open", uri, { selection: new vscode.Range(end, 0, end, 0) });
  }
}
