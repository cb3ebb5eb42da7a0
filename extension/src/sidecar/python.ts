// Finds a Python that can run the bundled sidecar.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { log, messageOf } from "../log";
import { setting } from "../settings";
import { run } from "./run";

export class NoPython extends Error {}

const USUAL_PLACES = ["/usr/local/bin", "/usr/bin", "/opt/homebrew/bin", "~/.local/bin", "~/.pyenv/shims"];

// These two libraries are compiled for one minor version, so importing them settles whether the bundle loads.
const PROBE = `
import sys
version = "%s is Python %d.%d" % ((sys.executable,) + sys.version_info[:2])
if sys.version_info < (3, 11):
    sys.exit(version + ", which is too old.")
sys.path.insert(0, sys.argv[1])
try:
    import msgspec, orjson
except ImportError as error:
    sys.exit("%s, which can't load the bundled libraries (%s)." % (version, error))
`;

const expandHome = (file: string) => file.replace(/^~(?=\/)/, homedir());
const isInside = (file: string, folder: string) => path.relative(folder, file).split(path.sep)[0] !== "..";

/** The sidecar outlives every workspace, so it must not depend on a project's environment, or run its code. */
function belongsToAProject(folder: string): boolean {
  const projects = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  return (
    !path.isAbsolute(folder) ||
    existsSync(path.join(folder, "..", "pyvenv.cfg")) ||
    projects.some((project) => isInside(folder, project) && !isInside(homedir(), project))
  );
}

function installedPythons(builtFor: string): string[] {
  const folders = new Set([...(process.env.PATH ?? "").split(path.delimiter), ...USUAL_PLACES.map(expandHome)]);
  const usable = [...folders].filter((folder) => !belongsToAProject(folder));
  return [`python${builtFor}`, "python3", "python"]
    .flatMap((name) => usable.map((folder) => path.join(folder, name)))
    .filter((python) => existsSync(python));
}

export async function findPython(bundle: string): Promise<string> {
  const builtFor = readFileSync(path.join(bundle, "python-version"), "utf8").trim();
  const chosen = expandHome(setting("pythonPath").trim());
  const faults: string[] = [];
  for (const python of chosen ? [chosen] : installedPythons(builtFor)) {
    try {
      await run(python, ["-I", "-S", "-c", PROBE, bundle], 30);
      return python;
    } catch (error) {
      log.info(`Passed over ${python}: ${messageOf(error)}`);
      faults.push(messageOf(error));
    }
  }
  const cure = chosen ? "Correct or clear the setting" : "Install it, or name it in the setting";
  throw new NoPython(`Callboard needs Python ${builtFor}. ${faults[0] ?? "None was found."} ${cure} callboard.pythonPath.`);
}
