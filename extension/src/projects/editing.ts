// Projects and worktrees, through pickers.
import * as vscode from "vscode";
import { ResponseError } from "vscode-jsonrpc/node";
import type { Project, Verbs } from "@protocol";
import { askFor } from "../drafts";
import { mainFolder, pick, projectOption } from "../pickers";
import type { Sidecar } from "../sidecar/sidecar";
import { attempt, confirm, during, mention, tell } from "../tell";

type Change = Partial<Verbs["projects/set"]["params"]>;
type Unsaved = { unsaved?: string[]; seen?: string };

/** The window's own comes first, and alone needs no question. */
export async function chooseProject(sidecar: Sidecar, question: string): Promise<string | undefined> {
  const own = vscode.workspace.workspaceFolders ? [(await sidecar.call("projects/show", { cwd: mainFolder() })).project] : [];
  const all = [...own, ...(await sidecar.call("projects/list", {})).projects.filter(({ id }) => id !== own[0]?.id)];
  if (all.length === 0) throw new Error("There is no project yet. Open a repository's folder, or start a session in one.");
  return all.length === 1 ? all[0]!.id : pick(question, all.map(projectOption));
}

const pickRepository = ({ repositories }: Project, question: string) => pick(question, repositories.map((label) => ({ label, value: label })));

/** What `start` needs for a worktree. */
export async function chooseWorktree(sidecar: Sidecar, id: string): Promise<{ cwd: string; worktree: string } | undefined> {
  const { project } = await sidecar.call("projects/show", { project: id });
  const cwd = project.repositories.length > 1 ? await pickRepository(project, "In which repository?") : project.repositories[0];
  const branch = cwd && (await askFor("The worktree's branch, new or not. Leave it empty to have one named."));
  return cwd && branch !== undefined ? { cwd, worktree: branch.trim() } : undefined;
}

export async function removeWorktree(sidecar: Sidecar, project: string): Promise<void> {
  const { worktrees } = await during("Looking at worktrees", sidecar.call("worktree/list", { project }));
  if (worktrees.length === 0) return tell("Information", "This project has no worktrees.");
  const options = worktrees.map((value) => ({
    value,
    label: value.branch ?? "(detached)",
    description: value.sessions.length > 0 ? "In use" : value.unsaved?.length ? `Has ${value.unsaved.join("; ")}` : "Has no unsaved work",
    detail: value.path,
  }));
  const chosen = await pick("Remove which worktree? Its branch stays.", options);
  if (!chosen) return;
  // The sidecar refuses with what would be lost, and again if more has come while the dialog was open.
  for (let seen: string | undefined; ; ) {
    try {
      await during("Removing the worktree", sidecar.call("worktree/rm", { worktree: chosen.path, project, force: Boolean(seen), seen }));
      return mention(`Removed ${chosen.path}`);
    } catch (error) {
      const refusal = error instanceof ResponseError ? (error.data as Unsaved | undefined) : undefined;
      if (!refusal?.unsaved) throw error;
      const opening = seen ? "It has changed since you were asked. It now has:" : "It has:";
      const loss = [opening, ...refusal.unsaved.map((words) => `• ${words}`), "", "Only what is committed to a branch will remain."];
      if (!(await confirm(`Remove ${chosen.branch ?? chosen.path} and lose work?`, loss.join("\n"), "Remove"))) return;
      seen = refusal.seen;
    }
  }
}

/** One setting at a time, until the person backs out. */
export async function editProject(sidecar: Sidecar, id: string): Promise<void> {
  let { project } = await sidecar.call("projects/show", { project: id });
  for (let edit; (edit = await pick(`Change what in ${project.name}?`, settingsOf(project))); ) {
    const change = await edit();
    const saved = change && (await attempt(() => sidecar.call("projects/set", { project: project.id, ...change })));
    project = saved?.project ?? project;
  }
}

function settingsOf(project: Project) {
  const { name, goal = "", setup = "", copy = [], tracker, repositories } = project;
  const text = (label: string, description: string, prompt: string, change: (given: string) => Change) => ({
    label,
    description,
    value: async (): Promise<Change | undefined> => {
      const given = await askFor(prompt, description);
      // A box of one line would flatten a command of several.
      return given === undefined || given === description.replace(/\n/g, "") ? undefined : change(given);
    },
  });
  const add = async (): Promise<Change | undefined> => {
    const folders = await vscode.window.showOpenDialog({ canSelectFolders: true, canSelectFiles: false, openLabel: "Add" });
    return folders && { add: folders.map(({ fsPath }) => fsPath) };
  };
  const drop = async (): Promise<Change | undefined> => {
    const folder = await pickRepository(project, "Take out which repository?");
    return folder ? { drop: [folder] } : undefined;
  };
  const tickets = [tracker?.kind, tracker?.scope].filter(Boolean).join(":");
  return [
    text("Goal", goal, "One line on what the project is for.", (goal) => ({ goal })),
    text("Name", name, "The project's name.", (name) => ({ name })),
    text("Set-Up Command", setup, "A shell command that prepares each new worktree, such as npm ci.", (setup) => ({ setup })),
    text("Files to Copy", copy.join(", "), "Ignored files that a new worktree gets, with commas between: .env, config/*.key", (globs) => ({
      copy: globs.split(",").map((glob) => glob.trim()),
    })),
    text("Tracker", tickets, "github, github:OWNER/REPO, linear or linear:TEAM. Empty for none.", (tracker) => ({ tracker: tracker.trim() })),
    { label: "Add a Repository…", description: repositories.join(", "), value: add },
    ...(repositories.length > 1 ? [{ label: "Take Out a Repository…", value: drop }] : []),
  ];
}
