import { existsSync, readFileSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Verbs } from "@protocol";
import { messageOf } from "../../views/shared/failures";
import { log } from "../notifications";
import { NoPython, pythons } from "./python";
import { Failed, run } from "./run";

type Up = Verbs["up"]["result"];
type Command = [string, ...string[]];

/** What `start.py` prints, from `callboard/install/unpack.py`. */
export interface Prepared {
  command: Command;
  commandFolder: string;
  commandIsMissing: boolean;
  notice: string | null;
  sidecarIsStale: boolean;
}

/** The exit statuses of `start.py`. UNFIT, or any unknown status, is the Python's fault, so the next Python is tried. */
const [UNFIT, REFUSED, UNINSTALLED] = [3, 4, 5];

export class Uninstalled extends Error {}

/** Unpacks the bundled `callboard` and runs it, chiefly for `up`, which starts, joins or upgrades the sidecar. */
export class Launcher {
  private last?: Up;
  private prepared?: Prepared;
  private readonly ready = new vscode.EventEmitter<Prepared>();
  readonly onPrepared = this.ready.event;

  constructor(private readonly bundle: string) {}

  /** Where the sidecar listened when we last asked. */
  get socket(): string | undefined {
    return this.last?.socket;
  }

  /** Only a start that a person `asked` for undoes `callboard uninstall`. */
  async up(asked: boolean): Promise<string> {
    const [program, ...args] = await this.command(asked);
    // A stale sidecar is restarted only as a window opens. Otherwise two editors with different builds would take turns for ever.
    if (!this.last && this.prepared?.sidecarIsStale) await run(program, [...args, "restart"], 90);
    this.last = JSON.parse(await run(program, [...args, "up", "--json"], 90)) as Up;
    log.info(`Sidecar ${this.last.version} listens on ${this.last.socket}; started through ${program}`);
    return this.last.socket;
  }

  /** Gives a command's output, even if the command fails. It needs no connection to the sidecar. */
  async print(words: string[], asked = true): Promise<string> {
    const [program, ...args] = await this.command(asked);
    return run(program, [...args, ...words], 120, { anyOutput: true });
  }

  async installCommand(): Promise<void> {
    await this.prepare("install-command");
  }

  private async command(asked: boolean): Promise<Command> {
    // An update deletes the folder of an extension that is still running in older windows.
    if (this.prepared && this.last && !existsSync(path.join(this.bundle, "start.py"))) {
      // Node runs no batch file. The copy that this window unpacked hands over to a newer one.
      return process.platform === "win32" ? this.prepared.command : [this.last.launcher];
    }
    return (await this.prepare(asked ? "start" : "start-unasked")).command;
  }

  private async prepare(purpose: string): Promise<Prepared> {
    const manifest = JSON.parse(readFileSync(path.join(this.bundle, "bundle.json"), "utf8")) as { pythons: object };
    const versions = Object.keys(manifest.pythons);
    const faults: string[] = [];
    for await (const python of pythons(versions)) {
      try {
        this.prepared = JSON.parse(await run(python, ["-I", "-S", path.join(this.bundle, "start.py"), purpose], 300)) as Prepared;
        this.ready.fire(this.prepared);
        return this.prepared;
      } catch (error) {
        if (error instanceof Failed && error.status === UNINSTALLED) throw new Uninstalled(error.message);
        if (error instanceof Failed && error.status === REFUSED) throw error;
        log.info(`Passed over ${python}: ${messageOf(error)}`);
        faults.push(error instanceof Failed && error.status !== UNFIT ? `${python} failed: ${error.message}` : messageOf(error));
      }
    }
    throw new NoPython(versions, faults[0]);
  }
}
