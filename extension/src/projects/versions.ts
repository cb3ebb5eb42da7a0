// The text of each side of a diff. The editor drops a file whose text fails, so a failure is given as the text.
import * as vscode from "vscode";
import { messageOf } from "../../views/shared/failures";
import type { Sidecar } from "../sidecar/sidecar";
import { nameOf, SCHEME, sideOf } from "./sides";

const missing = new Set<string>();

/** False while the document shows an error in place of its text. */
export const isReadable = (uri: vscode.Uri) => !missing.has(uri.toString());

export function provideVersions(sidecar: Sidecar): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const provideTextDocumentContent = async (uri: vscode.Uri) => {
    const side = sideOf(uri);
    const { session, version } = side;
    if (!version) return "";
    try {
      // A restored tab must not undo a shutdown. It is filled in once there is a sidecar.
      await sidecar.settled();
      if (!sidecar.connected) throw new Error("Callboard is not connected.");
      if (!sidecar.feed.sessions.has(session) && !side.host) throw new Error(`The Board no longer has ${nameOf(side)}.`);
      const { text } = await sidecar.call("diff/text", { session, version });
      missing.delete(uri.toString());
      return text;
    } catch (error) {
      missing.add(uri.toString());
      // The two sides' texts differ, or the diff would fold the message away.
      return side.side === "before" ? "This version can't be shown.\n" : `${messageOf(error)} This version can't be shown.\n`;
    }
  };
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, { onDidChange: changed.event, provideTextDocumentContent }),
    sidecar.onConnectionChange(() => sidecar.connected && missing.forEach((uri) => changed.fire(vscode.Uri.parse(uri)))),
  ];
}
