// Finds or installs a Python. The bundle's `start.py` says whether one is usable.
import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { setting } from "../workspace";
import { run } from "./run";

const { platform, env } = process;
const EXE = platform === "win32" ? ".exe" : "";
// We have libraries for this version on every platform, and an old uv knows it too.
const PREFERRED = "3.13";

// An editor that was opened from the Dock may have none of these on its PATH.
const UNIX_PLACES = [
  "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/opt/local/bin", "/home/linuxbrew/.linuxbrew/bin",
  "~/.local/bin", "~/.cargo/bin", "~/.pyenv/shims", "~/.pyenv/versions/*/bin",
  "/Library/Frameworks/Python.framework/Versions/*/bin",
];
// Python's installer leaves the PATH alone unless it is told otherwise.
const WINDOWS_PLACES = [
  `${env.LOCALAPPDATA}/Programs/Python/*`, `${env.LOCALAPPDATA}/Python/*`, `${env.ProgramFiles}/*`,
  "~/.local/bin", "~/.cargo/bin",
];
// Apple's Python is too old, and may open a dialog. The Microsoft Store's sees an AppData of its own.
const UNUSABLE_PYTHON = platform === "darwin" ? /^\/usr\/bin\/python/ : /\\WindowsApps\\/i;

export class NoPython extends Error {
  readonly hasUv = !chosenPython() && findUv() !== undefined;

  /** `fault` is what was wrong with the likeliest one. */
  constructor(versions: string[], fault = "None was found.") {
    super(`Callboard needs Python ${versions[0]} to ${versions.at(-1)}. ${fault} ${advice()}`);
  }
}

function advice(): string {
  if (chosenPython()) return "Correct or clear the setting callboard.pythonPath.";
  const unix = platform === "darwin" ? `with "brew install python@${PREFERRED}" or from python.org` : "with your package manager";
  const how = platform === "win32" ? `with "winget install Python.Python.${PREFERRED}" or from python.org` : unix;
  return `${findUv() ? "uv can get one. Or install" : "Install"} one ${how}, or name one in the setting callboard.pythonPath.`;
}

const expandHome = (file: string) => file.replace(/^~(?=[/\\])/, homedir());
const chosenPython = () => expandHome(setting("pythonPath").trim());

/** The Python that the setting names, or else all that are installed. */
export const pythons = (versions: string[]) => (chosenPython() ? [chosenPython()] : installedPythons(versions));

/** uv is asked last, and only if need be. */
async function* installedPythons(versions: string[]): AsyncGenerator<string> {
  const names = ["python3", ...versions.map((version) => `python${version}`).reverse(), "python"];
  yield* programs(names, usualFolders()).filter((python) => !UNUSABLE_PYTHON.test(python));
  const uv = findUv();
  const managed = uv && (await run(uv, ["python", "dir"], 30).catch(() => "")).trim();
  if (managed) yield* programs(["python3", "python"], expand(`${managed}/*${platform === "win32" ? "" : "/bin"}`));
}

/** Installs Python in uv's own folder, with no new command on the user's PATH. */
export async function getPython(): Promise<void> {
  const uv = findUv();
  if (!uv) throw new Error("uv is not installed. Install it, or Python itself, and try again.");
  const options = { env: { UV_PYTHON_INSTALL_BIN: "0" } };
  await run(uv, ["python", "install", PREFERRED], 900, options).catch((error: Error) => {
    throw new Error(`uv could not get Python: ${error.message.replace(/^\s*(cause|caused by|error): /i, "")}`);
  });
}

const findUv = () => programs(["uv"], usualFolders())[0];

function programs(names: string[], folders: string[]): string[] {
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name + EXE))).filter(isProgram);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function usualFolders(): string[] {
  const places = (platform === "win32" ? WINDOWS_PLACES : UNIX_PLACES).map(expandHome).flatMap(expand);
  return [...new Set([...(env.PATH ?? "").split(path.delimiter), ...places])].filter((folder) => !belongsToAProject(folder));
}

/** The folders that a path with one `*` stands for, the highest number first. */
function expand(pattern: string): string[] {
  const [parent = "", rest] = pattern.split("*");
  if (rest === undefined) return [pattern];
  try {
    const names = readdirSync(parent).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    return names.map((name) => path.join(parent, name, rest));
  } catch {
    return [];
  }
}

/** The sidecar outlives every workspace, so it must not depend on a project's environment, or run its code. */
function belongsToAProject(folder: string): boolean {
  const projects = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  const isCondaEnvironment = (root: string) => path.basename(path.dirname(root)) === "envs" && existsSync(path.join(root, "conda-meta"));
  return (
    !path.isAbsolute(folder) ||
    existsSync(path.join(folder, "..", "pyvenv.cfg")) ||
    [folder, path.dirname(folder)].some(isCondaEnvironment) ||
    projects.some((project) => isInside(folder, project) && !isInside(homedir(), project))
  );
}

function isInside(file: string, folder: string): boolean {
  const way = path.relative(folder, file);
  // On Windows, the way to another drive is an absolute path.
  return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
}
