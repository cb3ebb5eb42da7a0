import * as vscode from "vscode";

export const log = vscode.window.createOutputChannel("Callboard", { log: true });

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
