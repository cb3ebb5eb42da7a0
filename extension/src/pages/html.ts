// Shows a page that an agent wrote, with its styles and images from its own folder, no script, and nothing from the network.
// It is an editor of the file, so the window brings it back after a reload.
import * as vscode from "vscode";

const EDITOR = "callboard.page";

export const previewPage = (file: vscode.Uri) => vscode.commands.executeCommand("vscode.openWith", file, EDITOR);

export function registerPagePreview(): vscode.Disposable {
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => {} }),
    resolveCustomEditor: ({ uri }, panel) => follow(uri, panel),
  };
  return vscode.window.registerCustomEditorProvider(EDITOR, provider, {
    webviewOptions: { enableFindWidget: true },
    supportsMultipleEditorsPerDocument: true,
  });
}

async function follow(file: vscode.Uri, panel: vscode.WebviewPanel): Promise<void> {
  const { webview } = panel;
  const folder = vscode.Uri.joinPath(file, "..");
  webview.options = { enableScripts: false, enableForms: false, localResourceRoots: [folder] };
  const draw = async () => {
    const source = await vscode.workspace.fs.readFile(file).then((bytes) => new TextDecoder().decode(bytes), () => "<p>This file is gone.</p>");
    const own = webview.cspSource;
    // Our policy comes first, and a later one can only forbid more. Pages expect a white background.
    webview.html = `<!doctype html>
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; form-action 'none';
        img-src ${own} data:; font-src ${own} data:; style-src ${own} 'unsafe-inline'">
      <base href="${webview.asWebviewUri(file).toString()}">
      <style>:where(html) { color-scheme: light; background: white; } :where(body) { color: black; font: initial; }</style>
      ${source}`;
  };
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "*"));
  for (const on of [watcher.onDidChange, watcher.onDidCreate]) on((changed) => changed.path === file.path && draw());
  panel.onDidDispose(() => void watcher.dispose());
  await draw();
}
