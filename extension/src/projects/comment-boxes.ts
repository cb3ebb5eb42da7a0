// Follows what is typed in comment boxes. The editor tells an extension the text, but not the line that the box is on.
import * as vscode from "vscode";
import { SCHEME, sideOf, type Side } from "./sides";

export const CONTROLLER = "callboard";

const BOX_SCHEME = "comment";
// A box closes a moment before its file's editor does.
const CLOSING_TIMEOUT = 500;

interface Box {
  /** The file that it is in. A box that edits a comment has none. */
  uri?: vscode.Uri;
  text: string;
}

interface Listener {
  /** A box has closed with text in it. The result removes the comment again, in case the box reopens with that text. */
  saveAsComment(side: Side, text: string): () => void;
  edited(was: string, text: string): void;
  changed(): void;
}

const diffIn = (editor: vscode.TextEditor | undefined) => (editor?.document.uri.scheme === SCHEME ? editor.document.uri : undefined);

/** A box's address ends in the name of its thread, which stays the same when the box is drawn again. */
const threadOf = ({ path }: vscode.Uri) => path.slice(path.indexOf("?"));

export class CommentBoxes implements vscode.Disposable {
  private readonly boxes = new Map<vscode.TextDocument, Box>();
  /** The keys are the names of their threads. */
  private readonly closedBoxes = new Map<string, Box & { takeBack: () => void }>();
  /** A file's editor becomes the active one just before a box in it does. */
  private latest = diffIn(vscode.window.activeTextEditor);
  private visible = vscode.window.visibleTextEditors;
  private readonly listeners = [
    vscode.window.onDidChangeActiveTextEditor((editor) => (this.latest = diffIn(editor) ?? this.latest)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === BOX_SCHEME && this.noteText(document)),
    vscode.window.onDidChangeVisibleTextEditors((editors) => this.noteVisible(editors)),
  ];

  constructor(private readonly listener: Listener) {}

  get unadded(): { side: Side; text: string }[] {
    return [...this.boxes.values()].flatMap(({ uri, text }) => (uri && text.trim() ? { side: sideOf(uri), text } : []));
  }

  added(text: string): void {
    const [document] = [...this.boxes].find(([, box]) => box.uri && box.text === text) ?? [];
    if (document) this.boxes.delete(document);
  }

  /** Saves the text of boxes in versions that will not be shown again. */
  saveWhere(isLeaving: (side: Side) => boolean): void {
    for (const [document, { uri }] of this.boxes) if (uri && isLeaving(sideOf(uri))) this.saveAsComment(document);
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private noteText(document: vscode.TextDocument): void {
    const [text, box] = [document.getText(), this.boxes.get(document)];
    const earlier = this.closedBoxes.get(threadOf(document.uri));
    if (document.uri.authority === CONTROLLER) {
      if (!box && !text) return;
      this.boxes.set(document, { uri: (box ?? earlier)?.uri ?? this.latest, text });
      if (earlier?.text === text) earlier.takeBack();
    } else if (!document.uri.authority) {
      // The box that edits a comment doesn't say which comment that is.
      this.boxes.set(document, { text });
      if (box) this.listener.edited(box.text, text);
    }
    this.listener.changed();
  }

  /** A box's document stays open when the box has gone. */
  private noteVisible(editors: readonly vscode.TextEditor[]): void {
    for (const editor of this.visible) if (!editors.includes(editor) && this.boxes.has(editor.document)) this.noteClosed(editor.document);
    this.visible = editors;
  }

  /** If the file's editor stays open, the person cancelled the box, so its text is not saved. */
  private noteClosed(document: vscode.TextDocument): void {
    const file = this.boxes.get(document)?.uri?.toString();
    const editors = this.visible.filter((editor) => editor.document.uri.toString() === file);
    setTimeout(() => {
      if (!editors.some((editor) => this.visible.includes(editor))) this.saveAsComment(document);
      this.boxes.delete(document);
      this.listener.changed();
    }, CLOSING_TIMEOUT);
  }

  private saveAsComment(document: vscode.TextDocument): void {
    const { uri, text = "" } = this.boxes.get(document) ?? {};
    this.boxes.delete(document);
    const isBack = [...this.boxes].some(([other, box]) => threadOf(other.uri) === threadOf(document.uri) && box.text === text);
    if (uri && text.trim() && !isBack) this.closedBoxes.set(threadOf(document.uri), { uri, text, takeBack: this.listener.saveAsComment(sideOf(uri), text) });
  }
}
