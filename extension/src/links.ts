// Anybody can get a person to click a link. The sidecar says what it means, and any action is confirmed first.
import type * as vscode from "vscode";
import type { Parts } from "./commands/table";
import { confirmUnasked } from "./notifications";
import { environment, mainFolder, setting } from "./workspace";

export async function followLink({ path, query }: vscode.Uri, { sidecar, actions, starter }: Parts): Promise<void> {
  const defaults = { harness: setting("defaultHarness"), cwd: mainFolder(), arguments: setting("arguments"), env: environment() };
  const { meaning } = await sidecar.call("link/read", { path, query, ...defaults });
  if (meaning.action === "start") {
    const { question, detail, harness, args, cwd, name, prompt } = meaning;
    if (await confirmUnasked(question, detail, "Start")) await starter.start({ harness, args, cwd, name, prompt });
  } else if (meaning.action === "resume") {
    if (await confirmUnasked(meaning.question, meaning.detail, "Resume")) await starter.resume(meaning.session);
  } else {
    await actions.reveal(meaning.session);
    if (meaning.action === "session") await actions.goTo(meaning.session);
  }
}
