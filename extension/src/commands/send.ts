// The commands that send a selection, a file, its problems or a saved prompt to an agent.
import { isAgentTakingPrompts } from "../../views/shared/sessions";
import { askFor, forgetDraft } from "../drafts";
import { chosenFiles, problemsIn, selectedText, wholeFile, type Excerpt } from "../excerpts";
import { withPromptRecovery } from "../notifications";
import { pickSavedPrompt, pickSession } from "../pickers";
import type { Parts } from "./table";

export function sendCommands(parts: Parts) {
  const { sidecar, actions, starter } = parts;
  /** Gives null if the person chose New Session. */
  const recipient = async (question: string) => {
    await sidecar.ready();
    return pickSession(parts, [...sidecar.feed.sessions.values()].filter(isAgentTakingPrompts), question, "New Session");
  };
  const sendExcerpts = async (what: string, excerpts: Excerpt[], suggestion = "") => {
    const session = await recipient(`Send ${what} to which agent?`);
    const request = session === undefined ? undefined : await askFor(`What should the agent do with ${what}?`, suggestion, { lines: true });
    if (request === undefined) return;
    if (!session) return starter.startDefault({ prompt: request }, excerpts);
    await withPromptRecovery(request, async () => {
      const { prompt } = await sidecar.call("quote", { session, pieces: excerpts, request });
      if ((await actions.send(session, prompt, true)) !== "unconfirmed") forgetDraft(request);
    });
  };
  return {
    sendSelection: () => sendExcerpts("the selection", selectedText()),
    sendFile: (clicked: unknown, selected: unknown) => sendExcerpts("the file", chosenFiles(clicked, selected).map(wholeFile)),
    sendDiagnostics: (clicked: unknown, selected: unknown) =>
      sendExcerpts("the problems", problemsIn(chosenFiles(clicked, selected)), "Fix these problems."),
    sendSavedPrompt: async (name: unknown) => {
      const prompt = await pickSavedPrompt(name);
      const session = prompt && (await recipient("Send it to which agent?"));
      if (session === null) await starter.startDefault({ prompt });
      else if (session) await actions.send(session, prompt, true);
    },
  };
}
