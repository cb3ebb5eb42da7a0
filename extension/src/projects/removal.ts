// Removing a worktree, after saying what would stop and what would be lost.
import type { Session, Worktree } from "@protocol";
import { Refusal } from "../../views/shared/failures";
import { confirm, showMessage, showStatus, withProgress } from "../notifications";
import { pick } from "../pickers";
import type { Sidecar } from "../sidecar/sidecar";

const listed = async (sidecar: Sidecar, project: string) => (await withProgress("Looking at worktrees", sidecar.call("worktree/list", { project }))).worktrees;
const titlesOf = ({ feed }: Sidecar, ids: string[]) => ids.map((id) => `"${feed.sessions.get(id)?.title ?? "a session that is starting"}"`).join(", ");

export async function removeWorktree(sidecar: Sidecar, project: string): Promise<void> {
  const worktrees = await listed(sidecar, project);
  if (worktrees.length === 0) return showMessage("Information", "This project has no worktrees.");
  const options = worktrees.map((value) => ({
    value,
    label: value.branch ?? "(detached)",
    description: value.sessions.length > 0 ? `In use by ${titlesOf(sidecar, value.sessions)}` : value.unsaved?.length ? `Has ${value.unsaved.join("; ")}` : "Has no unsaved work",
    detail: value.path,
  }));
  const chosen = await pick("Remove which worktree? Its branch stays.", options);
  if (chosen) await remove(sidecar, project, chosen);
}

export async function removeWorktreeOf(sidecar: Sidecar, { title, place }: Session): Promise<void> {
  const project = place?.repository;
  const chosen = project && (await listed(sidecar, project)).find(({ path }) => path === place.worktree);
  if (!chosen) throw new Error(`The worktree of "${title}" is gone already.`);
  // A worktree with sessions or unsaved work gets a fuller question in `remove`.
  const isPlain = chosen.sessions.length === 0 && !chosen.unsaved?.length;
  if (isPlain && !(await confirm(`Remove the worktree ${chosen.branch ?? chosen.path}?`, "It has no unsaved work, and its branch stays.", "Remove"))) return;
  await remove(sidecar, project, chosen);
}

async function remove(sidecar: Sidecar, project: string, chosen: Worktree): Promise<void> {
  const name = chosen.branch ?? chosen.path;
  if (chosen.sessions.length > 0) {
    if (!(await confirm(`Stop what runs in ${name}, and remove it?`, `It is in use by ${titlesOf(sidecar, chosen.sessions)}.`, "Stop and Remove"))) return;
    await withProgress("Stopping", Promise.all(chosen.sessions.map((session) => sidecar.call("stop", { session }))));
  }
  // The sidecar refuses with what would be lost, and again if more has come while the dialog was open.
  for (let seen: string | undefined; ; ) {
    try {
      await withProgress("Removing the worktree", sidecar.call("worktree/rm", { worktree: chosen.path, project, force: Boolean(seen), seen }));
      return showStatus(`Removed the worktree ${name}`);
    } catch (error) {
      const refusal = error instanceof Refusal ? error.details : undefined;
      if (!refusal?.unsaved) throw error;
      const opening = seen ? "It has changed since you were asked. It now has:" : "It has:";
      const loss = [opening, ...refusal.unsaved.map((words) => `• ${words}`), "", "Only what is committed to a branch will remain."];
      if (!(await confirm(`Remove ${name} and lose work?`, loss.join("\n"), "Remove"))) return;
      seen = refusal.seen;
    }
  }
}
