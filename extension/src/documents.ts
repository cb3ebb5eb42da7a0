// Plain text in read-only editors: conversations, what commands print, and previews.
import * as vscode from "vscode";
import { conversationOf, readConversation } from "./conversation";
import type { Launcher } from "./sidecar/launcher";
import type { Sidecar } from "./sidecar/sidecar";
import { during } from "./tell";
import { Texts } from "./texts";

/** The manifest knows a conversation by this, and wraps its lines. */
const CONVERSATION = "Callboard Conversation: ";
const PREVIEW = vscode.Uri.from({ scheme: "callboard-preview", path: "/Callboard Preview" });

const pathOf = (title: string) => `/${title.replace(/[/\\]/g, " ")}`;

export class Documents {
  private readonly texts: Texts;
  private previewed = "";
  private readonly previewChanged = new vscode.EventEmitter<vscode.Uri>();

  constructor(
    launcher: Launcher,
    private readonly sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    const read = async ({ path, query }: vscode.Uri) => {
      if (query && path.startsWith(pathOf(CONVERSATION))) return readConversation(sidecar, query);
      // Anybody can make an address, so one runs no other command.
      if (query === "usage") return launcher.print([query]);
      throw new Error("Its address names nothing to read.");
    };
    this.texts = new Texts("callboard-text", read, sidecar, context);
    const provider = { onDidChange: this.previewChanged.event, provideTextDocumentContent: () => this.previewed };
    context.subscriptions.push(vscode.workspace.registerTextDocumentContentProvider(PREVIEW.scheme, provider));
  }

  /** The one preview, which an editor that has it open follows. It has no life beyond the search. */
  preview(text: string): vscode.Uri {
    this.previewed = text;
    this.previewChanged.fire(PREVIEW);
    return PREVIEW;
  }

  /** Shows a command's output, as the command line gives it. */
  async report(title: string, command: "usage"): Promise<void> {
    const { uri } = await during(`Running callboard ${command}`, this.texts.load(pathOf(title), command));
    await vscode.window.showTextDocument(uri);
  }

  /** Of a session, or by its own id. It opens at its end. */
  async conversation(id: string, title: string): Promise<void> {
    const session = this.sidecar.feed.sessions.get(id);
    const loading = this.texts.load(pathOf(CONVERSATION + title), session ? conversationOf(session) : id);
    const { uri, text } = await during("Reading the conversation", loading);
    const end = text.split("\n").length - 1;
    // Unlike `showTextDocument`, this takes a text of any length.
    await vscode.commands.executeCommand("vscode.open", uri, { selection: new vscode.Range(end, 0, end, 0) });
  }
}
