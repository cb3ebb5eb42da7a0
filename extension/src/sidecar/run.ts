import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { environment } from "./environment";

/** A program's output. If it fails, the error is its last line on stderr. */
export function run(program: string, args: string[], seconds: number): Promise<string> {
  // From the home folder, so that a version manager's shim doesn't obey a workspace's `.python-version`.
  const options = { cwd: homedir(), env: environment(), timeout: seconds * 1000 };
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.killed) reject(new Error(`${program} gave no answer in ${seconds} seconds.`));
      else if (error.code === "ENOENT") reject(new Error(`${program} does not exist.`));
      else reject(new Error(stderr.trim().split("\n").at(-1) || `${program} failed (${error.signal ?? error.code}).`));
    });
  });
}
