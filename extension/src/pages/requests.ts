// What the views ask for, carried out.
import * as vscode from "vscode";
import { FOR_VIEWS } from "@protocol";
import type { Actions } from "../actions";
import { runCommand } from "../commands/table";
import type { Doctor } from "../doctor";
import { messageOf } from "../log";
import { COMMANDS, type Requests, type ViewSettings } from "../messages";
import { isOvertaken } from "../moves";
import { setting } from "../settings";
import { environment } from "../sidecar/environment";
import type { Sidecar } from "../sidecar/sidecar";
import { requireTrust } from "../trust";
import type { HeldAnswers } from "./held";
import type { Previews } from "./previews";
import type { TypedTexts } from "./typed";

const configuration = () => vscode.workspace.getConfiguration("callboard");

export const viewSettings = (): ViewSettings => ({
  card: { ...configuration().inspect<ViewSettings["card"]>("card")?.defaultValue, ...configuration().get("card") } as ViewSettings["card"],
  undoAnswers: configuration().get("undoAnswers") === true,
});

/** Where the setting is in effect now, so that the change shows. */
async function write(name: keyof ViewSettings, change: (old: object | undefined) => unknown): Promise<void> {
  const { workspaceValue, globalValue } = configuration().inspect<object>(name) ?? {};
  await configuration().update(name, change(workspaceValue ?? globalValue), workspaceValue === undefined);
}

export function requestsOf(sidecar: Sidecar, actions: () => Actions, held: HeldAnswers, typed: TypedTexts, previews: Previews, doctor: Doctor): Requests {
  const call: Requests["call"] = async (verb, params) => {
    if (!Object.hasOwn(FOR_VIEWS, verb)) throw new Error(`A view may not call "${verb}".`);
    const takes = (name: string) => (FOR_VIEWS[verb] as string[]).includes(name);
    // Such a verb starts an agent in the project's folder.
    if (takes("usualArgs")) requireTrust();
    // Drawing a view must not undo a shutdown.
    if (!sidecar.connected) throw new Error("Callboard is not connected, so that was not done.");
    const usual = takes("usualArgs") && { usualArgs: setting("arguments") };
    return sidecar.call(verb, { ...params, ...usual, ...(takes("env") && { env: environment() }) } as never);
  };
  return {
    call,
    read: (verb, params) => call(verb, params).then((result) => ({ result }), (error) => ({ error: messageOf(error) })),
    run: async (command, argument) => {
      if (!COMMANDS.includes(command)) throw new Error(`A view may not run "${command}".`);
      return await runCommand(command, argument);
    },
    harnesses: () => actions().harnesses(),
    select: (id, looked, moves) => isOvertaken(moves) || actions().select(id, looked),
    answer: async (answer, moves) => {
      if (isOvertaken(moves)) return;
      const deliver = () => typed.sending(answer, () => actions().answer(answer));
      return viewSettings().undoAnswers ? held.hold(answer, deliver) : deliver();
    },
    undoAnswer: (key) => {
      if (!held.drop(key ?? undefined) && key) throw new Error("It is too late to undo: the answer has been sent.");
    },
    forgetTyped: (key) => typed.forget(key),
    send: (id, text, queue) => actions().send(id, text, queue),
    show: (id, artifact) => previews.show(id, artifact),
    configure: async ({ card, undoAnswers }) => {
      if (card) await write("card", (old) => ({ ...old, ...card }));
      if (undoAnswers !== undefined) await write("undoAnswers", () => undoAnswers);
    },
    examine: () => doctor.examine(),
    cure: (name) => doctor.press(name).then(() => true),
    connect: () => actions().connect(),
    choosePython: () => actions().choosePython(),
  };
}
