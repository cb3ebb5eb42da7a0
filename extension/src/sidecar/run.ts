import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { environment } from "../workspace";

export class Failed extends Error {
  constructor(message: string, readonly status: unknown) {
    super(message);
  }
}

/** Gives a program's output. If it fails, the error is its last line on stderr. With `anyOutput`, a failure that printed counts as success. */
export function run(program: string, args: string[], seconds: number, { anyOutput = false, env = {} } = {}): Promise<string> {
  // It runs in the home folder, so that a version manager's shim doesn't obey a workspace's `.python-version`.
  const options = { cwd: homedir(), env: { ...environment(), ...env }, windowsHide: true, timeout: seconds * 1000, maxBuffer: 64 * 1024 * 1024 };
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error || (anyOutput && stdout && !error.killed)) resolve(stdout);
      else if (error.killed) reject(new Error(`${program} gave no answer in ${seconds} seconds.`));
      else if (error.code === "ENOENT") reject(new Error(`${program} does not exist.`));
      else reject(new Failed(stderr.trim().split("\n").at(-1) || `${program} failed (${error.signal ?? error.code}).`, error.code));
    });
  });
}
