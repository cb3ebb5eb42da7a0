// Opens the paths in a session's terminal. The editor alone would look for them in the workspace, where the session may not be.
import * as vscode from "vscode";
import type { PrintedPath, Session } from "@protocol";
import { messageOf } from "../../views/shared/failures";
import type { Parts } from "../commands/table";
import { attempt } from "../notifications";
import { pick } from "../pickers";
import type { Tab } from "./tab";

const MAY_BE_A_PATH = /(?<!\S)(?!\S*:\/\/)\S*[/.]\w\S*/g;

interface Link extends vscode.TerminalLink {
  follow(): Promise<void>;
}

const placesToLook = ({ fileLinks }: Tab) => ({
  addresses: [...fileLinks],
  workspace: (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath),
});

export function registerPaths({ sidecar, tabs, documents }: Parts): vscode.Disposable {
  const open = async ({ id, host, card }: Session, tab: Tab, { path, line, column }: PrintedPath) => {
    const { files } = await sidecar.call("path/locate", { session: id, path, ...placesToLook(tab) });
    const file = files.length > 1 ? await pick(`Open which ${path}?`, files.map((value) => ({ value, label: value }))) : files[0];
    if (!file) return;
    const uri = card.remote ? await documents.hostFile(host, id, file) : vscode.Uri.file(file);
    if (!card.remote && (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) return showFolder(uri);
    const at = line ? new vscode.Position(line - 1, Math.max(0, (column ?? 1) - 1)) : undefined;
    await vscode.commands.executeCommand("vscode.open", uri, { preview: false, selection: at && new vscode.Range(at, at) });
  };

  const linksIn = async (text: string, tab: Tab, session: Session): Promise<Link[]> => {
    // Pointing at a path must not undo a shutdown.
    if (!sidecar.connected) throw new Error("Callboard's sidecar is not connected.");
    const { paths } = await sidecar.call("path/find", { session: session.id, text: text.toWellFormed(), ...placesToLook(tab) });
    const tooltip = session.card.remote ? `Open from ${session.host}` : "Open in editor";
    return paths.map((found) => ({ startIndex: found.start, length: found.length, tooltip, follow: () => open(session, tab, found) }));
  };

  const provider: vscode.TerminalLinkProvider<Link> = {
    provideTerminalLinks: ({ terminal, line }) => {
      const tab = tabs.withTerminal(terminal);
      return tab?.session && linksIn(line, tab, tab.session).catch((error) => refusalsIn(line, error));
    },
    handleTerminalLink: (link) => attempt(() => link.follow()),
  };
  return vscode.window.registerTerminalLinkProvider(provider);
}

/** With no link of ours in its place, the editor would open a file of the same name. */
function refusalsIn(line: string, error: unknown): Link[] {
  const follow = () => Promise.reject(new Error(`That can't be opened now. ${messageOf(error)}`));
  return [...line.matchAll(MAY_BE_A_PATH)].map(({ index, 0: { length } }) => ({ startIndex: index, length, follow }));
}

/** Does what the editor's own terminals do with a folder. */
async function showFolder(folder: vscode.Uri): Promise<void> {
  if (vscode.workspace.getWorkspaceFolder(folder)) await vscode.commands.executeCommand("revealInExplorer", folder);
  else await vscode.commands.executeCommand("vscode.openFolder", folder, { forceNewWindow: true });
}
