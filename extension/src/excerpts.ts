// Excerpts of the editor for an agent: selections, files and problems. The sidecar makes the prompt of them.
import { readFileSync, statSync } from "node:fs";
import { isAbsolute, posix } from "node:path";
import * as vscode from "vscode";
import type { Verbs } from "@protocol";
import { pathOf, SCHEME, sideOf, versionOf } from "./projects/sides";
import { isReadable } from "./projects/versions";

export type Excerpt = Verbs["quote"]["params"]["pieces"][number];

const SEVERITIES = ["error", "warning", "information", "hint"] as const;

const STAGES: Record<string, string> = { "": "as it is staged", "~": "without its unstaged changes", "~1": "the merge's base", "~2": "our side of the merge", "~3": "their side of the merge" };

type FileVersion = Pick<Excerpt, "path" | "version" | "host">;

const documentAt = (uri: vscode.Uri) => vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());

function isAsOnDisk(file: string, document: vscode.TextDocument | undefined): boolean {
  const withUnixLineEnds = (text: string | undefined) => text?.replaceAll("\r\n", "\n");
  try {
    return isAbsolute(file) && withUnixLineEnds(new TextDecoder().decode(readFileSync(file))) === withUnixLineEnds(document?.getText());
  } catch {
    return false;
  }
}

/** Says which file a document shows. It has a `version` unless an agent can read the same text from disk. */
function fileVersionOf(uri: vscode.Uri): FileVersion {
  const document = documentAt(uri);
  if (uri.scheme === "file") return { path: uri.fsPath, version: document?.isDirty ? "with changes that are not saved" : "" };
  if (uri.scheme === SCHEME) {
    if (!isReadable(uri)) throw new Error("That version can't be shown, so it can't be sent.");
    const side = sideOf(uri);
    const isCurrent = side.side === "after" && !side.host && isAsOnDisk(pathOf(side), document);
    return { path: pathOf(side), host: side.host, version: isCurrent ? "" : versionOf(side) + (side.host ? "" : ", not as it is on disk") };
  }
  if (uri.scheme === "git") {
    const { path, ref } = JSON.parse(uri.query) as { path: string; ref: string };
    return { path, version: `${STAGES[ref] ?? `as at ${ref}`}, from git and not from disk` };
  }
  if (uri.scheme === "untitled") return { path: uri.fsPath, version: "new text that is in no file yet" };
  if (uri.scheme === "vscode-notebook-cell") return { path: uri.fsPath, version: "one cell of it, whose lines are counted from its own start" };
  if (isAsOnDisk(uri.fsPath, document)) return { path: uri.fsPath };
  // Such a document's path is often only a title.
  if (statSync(uri.fsPath, { throwIfNoEntry: false })?.isFile()) return { path: uri.fsPath, version: `a version from ${uri.scheme}, not the one on disk` };
  return { path: posix.basename(uri.path), version: "a document in my editor, not a file on disk" };
}

export function selectedText(): Excerpt[] {
  const editor = vscode.window.activeTextEditor;
  const selections = editor?.selections.filter(({ isEmpty }) => !isEmpty) ?? [];
  if (!editor || selections.length === 0) throw new Error("Select some text in an editor first.");
  const { document } = editor;
  const file = fileVersionOf(document.uri);
  return selections
    .toSorted((a, b) => a.start.compareTo(b.start))
    .map((range) => ({
      ...file,
      text: document.getText(range).toWellFormed(),
      language: document.languageId,
      // A selection of whole lines ends at the start of the next one.
      lines: [range.start.line + 1, range.end.line + (range.end.character > 0 ? 1 : 0)],
    }));
}

/** A menu passes the file that was clicked. The explorer's menu also passes all that are selected. */
export function chosenFiles(clicked: unknown, selected: unknown): vscode.Uri[] {
  const isFile = (each: unknown) => each instanceof vscode.Uri;
  const { input } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  const inFront = vscode.window.activeTextEditor?.document.uri ?? (input as { uri?: unknown } | undefined)?.uri;
  const files = [[selected].flat(), [clicked], [inFront]].map((each) => each.filter(isFile)).find(({ length }) => length > 0);
  if (!files) throw new Error("Open a file first.");
  return files;
}

/** An agent reads a saved file for itself. Any other goes as text. */
export function wholeFile(uri: vscode.Uri): Excerpt {
  const [document, file] = [documentAt(uri), fileVersionOf(uri)];
  return document && file.version ? { ...file, text: document.getText().toWellFormed(), language: document.languageId } : file;
}

/** The problems of these files, and of all files in these folders. */
export function problemsIn(places: vscode.Uri[]): Excerpt[] {
  const all = vscode.languages.getDiagnostics().filter(([, found]) => found.length > 0);
  const within = (chosen: vscode.Uri[]) => all.filter(([uri]) => chosen.some((place) => `${uri.toString()}/`.startsWith(`${place.toString()}/`)));
  // Few languages check a side of a diff, so the file on disk stands in for it.
  const onDisk = () => places.map(fileVersionOf).flatMap(({ path, host }) => (host ? [] : vscode.Uri.file(path)));
  const withProblems = within(places).length > 0 ? within(places) : within(onDisk());
  if (withProblems.length === 0) throw new Error("The editor reports no problems there.");
  return withProblems.map(([uri, found]) => ({
    ...fileVersionOf(uri),
    problems: found.map(({ range: { start }, severity, message, source = "" }) => ({
      line: start.line + 1,
      column: start.character + 1,
      severity: SEVERITIES[severity],
      message: message.toWellFormed(),
      source,
    })),
  }));
}
