import { ResponseError } from "vscode-jsonrpc/node";
import { askFor, forgetDraft } from "../drafts";
import type { Sidecar } from "../sidecar/sidecar";
import { confirm, during, tell } from "../tell";

const CURED_BY_INSTALLING = ["no_callboard", "old_callboard"];

export async function addHost(sidecar: Sidecar): Promise<void> {
  const name = (await askFor("The host, as you would give it to ssh."))?.trim();
  if (!name) return;
  try {
    await during(`Connecting to ${name}`, sidecar.call("hosts/add", { name }));
  } catch (error) {
    if (!(error instanceof ResponseError && CURED_BY_INSTALLING.includes((error.data as { code: string }).code))) throw error;
    if (!(await confirm(`Install Callboard on ${name}?`, error.message, "Install"))) return;
    await during(`Installing Callboard on ${name}`, sidecar.call("hosts/add", { name, install: true }));
  }
  forgetDraft(name);
  tell("Information", `The sessions of ${name} are now on the Board.`);
}
