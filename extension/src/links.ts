// Links only ever show something, since anybody can get a person to click one.
import type * as vscode from "vscode";
import type { Actions } from "./actions";
import type { Sidecar } from "./sidecar/sidecar";

export async function followLink(uri: vscode.Uri, sidecar: Sidecar, actions: Actions): Promise<void> {
  const [, kind, name] = /^\/(session|ask)\/([^/]+)\/?$/.exec(uri.path) ?? [];
  if (!name) throw new Error(`Callboard can't open "${uri.path}". A link ends in /session/ID or /ask/KEY.`);
  await sidecar.ready();
  if (kind === "session") {
    const { session } = await sidecar.call("show", { session: name });
    await actions.reveal(session.id);
    actions.open(session.id);
  } else {
    const ask = sidecar.feed.asks.get(name);
    if (!ask) throw new Error(`The ask ${name} is not open. It may have been answered already.`);
    await actions.reveal(ask.sessionId);
  }
}
