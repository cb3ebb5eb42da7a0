// The files of sessions on other machines, which open read-only.
import type * as vscode from "vscode";
import type { Sidecar } from "./sidecar/sidecar";
import { during } from "./tell";
import { Texts } from "./texts";

/** Reads the file afresh, and gives the address that opens it. */
export type HostFiles = (host: string, session: string, path: string) => Promise<vscode.Uri>;

export function provideHostFiles(sidecar: Sidecar, context: vscode.ExtensionContext): HostFiles {
  const read = async ({ path, query }: vscode.Uri) => (await sidecar.call("path/read", { session: query, path })).text;
  const texts = new Texts("callboard-host", read, sidecar, context);
  return async (host, session, path) => (await during(`Reading from ${host}`, texts.load(path, session, host))).uri;
}
