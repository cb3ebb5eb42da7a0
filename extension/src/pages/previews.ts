// Opens what a session made or changed. An agent wrote it, so nothing in it gets to run.
import * as path from "node:path";
import * as vscode from "vscode";
import type { Made, Session, Verbs } from "@protocol";
import { conversationOf } from "../conversation";
import { artifactOf, type Artifact } from "../messages";
import type { Sidecar } from "../sidecar/sidecar";
import { during } from "../tell";
import { Texts } from "../texts";
import { previewPage, registerPagePreview } from "./html";

type Page = Verbs["log"]["result"];

const LARGEST_PAGE = 20 * 1024 * 1024;

export class Previews {
  private readonly texts: Texts;

  constructor(
    private readonly sidecar: Sidecar,
    context: vscode.ExtensionContext,
  ) {
    this.texts = new Texts("callboard-transcript", (uri) => this.read(uri), sidecar, context);
    context.subscriptions.push(registerPagePreview());
  }

  async show(id: string, artifact: Artifact): Promise<void> {
    if (artifact.kind === "url") return openLink(artifact.url);
    if (artifact.kind === "plan") return this.showPlan(id, artifact.cursor, artifact.title);
    const session = this.sidecar.feed.sessions.get(id);
    if (!session) throw new Error("That session is no longer on the Board.");
    if (artifact.kind === "diff") return this.showDiff(session, artifact.path);
    return openFile(await this.localCopy(session, artifact.path));
  }

  /** From a conversation of this machine, which may have no session. */
  async showMade(conversation: string, made: Made): Promise<void> {
    const artifact = artifactOf(made);
    await (artifact.kind === "file" ? openFile(vscode.Uri.file(artifact.path)) : this.show(conversation, artifact));
  }

  private async showPlan(id: string, cursor: string, title: string): Promise<void> {
    const name = `${title.replaceAll("/", " ").slice(0, 60) || "Plan"}.md`;
    await vscode.commands.executeCommand("markdown.showPreview", await this.document(id, cursor, name));
  }

  /** Git's diff where there is one, and otherwise the edits that the transcript has. */
  private async showDiff({ id }: Session, file: string): Promise<void> {
    if (await vscode.commands.executeCommand("callboard.showFileChanges", { sessionId: id, path: file })) return;
    await vscode.window.showTextDocument(await this.document(id, file, `${path.basename(file)}.diff`));
  }

  private async localCopy({ id, cwd, card }: Session, file: string): Promise<vscode.Uri> {
    if (!card.remote) return vscode.Uri.file(path.resolve(cwd, file));
    const copy = await during("Copying a file", this.sidecar.call("fetch", { session: id, path: file }));
    return vscode.Uri.file(copy.path);
  }

  /** `source` is a plan's cursor, or the path of a file that was edited. */
  private async document(id: string, source: string, name: string): Promise<vscode.Uri> {
    const session = this.sidecar.feed.sessions.get(id);
    return (await this.texts.load(["", session ? conversationOf(session) : id, encodeURIComponent(source), name].join("/"))).uri;
  }

  private read(uri: vscode.Uri): Promise<string> {
    const [, session = "", source = ""] = uri.path.split("/");
    return uri.path.endsWith(".diff") ? this.readEdits(session, decodeURIComponent(source)) : this.readPlan(session, source);
  }

  private async readPlan(session: string, cursor: string): Promise<string> {
    const [entry] = (await this.sidecar.call("log", { session, at: cursor })).entries;
    if (!entry) throw new Error("That plan is no longer in the transcript.");
    return entry.text;
  }

  private async readEdits(session: string, file: string): Promise<string> {
    const parts: string[] = [];
    for (let after: string | undefined = ""; after !== undefined; ) {
      const { entries, later }: Page = await this.sidecar.call("log", { session, path: file, after });
      const diffs = entries.filter(({ detail, status }) => detail && status === "done");
      parts.push(...diffs.map(({ detail, clipped }) => detail.trimEnd() + (clipped ? "\n# This edit is clipped." : "")));
      after = later ? entries.at(-1)!.cursor : undefined;
    }
    if (parts.length === 0) throw new Error(`The transcript has no diff of ${file}.`);
    return `${parts.join("\n")}\n`;
  }
}

async function openLink(url: string): Promise<void> {
  if (!/^https?:\/\//i.test(url)) throw new Error(`Only web links are opened, and this is none: ${url.slice(0, 200)}`);
  await vscode.env.openExternal(vscode.Uri.parse(url, true));
}

async function openFile(file: vscode.Uri): Promise<void> {
  const found = await vscode.workspace.fs.stat(file).then(undefined, () => undefined);
  if (!found || !(found.type & vscode.FileType.File)) throw new Error(`There is no file ${file.fsPath} any more.`);
  if (/\.html?$/i.test(file.path) && found.size <= LARGEST_PAGE) await previewPage(file);
  else await vscode.commands.executeCommand(/\.(md|markdown)$/i.test(file.path) ? "markdown.showPreview" : "vscode.open", file);
}
