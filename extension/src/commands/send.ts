// The commands that send something of the editor's to an agent.
import type { Session } from "@protocol";
import { askFor, forgetDraft } from "../drafts";
import { pickSavedPrompt, pickSession } from "../pickers";
import { chosenFiles, problemsIn, selectedText, wholeFile, type Piece } from "../pieces";
import { keepingPrompt } from "../tell";
import type { Parts } from "./parts";

export const isAgent = ({ actions, harness }: Session) => actions.includes("send") && harness && harness !== "shell";

export function sendCommands({ sidecar, selection, actions, starter }: Parts) {
  /** Null is a new session. */
  const recipient = async (question: string) => {
    await sidecar.ready();
    return pickSession([...sidecar.feed.sessions.values()].filter(isAgent), selection.id, question, "New Session");
  };
  const sendPieces = async (what: string, pieces: Piece[], suggestion = "") => {
    const session = await recipient(`Send ${what} to which agent?`);
    const request = session === undefined ? undefined : await askFor(`What should the agent do with ${what}?`, suggestion, { lines: true });
    if (request === undefined) return;
    if (!session) return starter.startDefault({ prompt: request }, pieces);
    await keepingPrompt(request, async () => {
      const { prompt } = await sidecar.call("quote", { session, pieces, request });
      if ((await actions.send(session, prompt, true)) !== "unconfirmed") forgetDraft(request);
    });
  };
  return {
    sendSelection: () => sendPieces("the selection", selectedText()),
    sendFile: (clicked: unknown, selected: unknown) => sendPieces("the file", chosenFiles(clicked, selected).map(wholeFile)),
    sendDiagnostics: (clicked: unknown, selected: unknown) =>
      sendPieces("the problems", problemsIn(chosenFiles(clicked, selected)), "Fix these problems."),
    sendSavedPrompt: async (name: unknown) => {
      const prompt = await pickSavedPrompt(name);
      const session = prompt && (await recipient("Send it to which agent?"));
      if (session === null) await starter.startDefault({ prompt });
      else if (session) await actions.send(session, prompt, true);
    },
  };
}
