// What the person is told of an error: the sidecar's plain words, and the button that helps.
import { ResponseError } from "vscode-jsonrpc/node";
import { messageOf } from "./log";
import type { Command, Failure } from "./messages";

interface Cause {
  code?: string;
  /** The message without ids, commands and flags. */
  plain?: string;
  sessionId?: string;
}

type Remedy = [label: string, command: Command, codes: string];

const FOR_A_SESSION: Remedy[] = [
  ["Open Terminal", "open", "agent_left busy dialog_moved draft form_begun no_key not_answerable not_reading not_ready running setup_failed"],
  ["Show Details", "inspect", "dialog_open not_sent queue_full unsent_prompts"],
  ["Resume", "resume", "ended"],
  ["Hand Off…", "handoff", "not_resumable"],
];
const FOR_ANYTHING: Remedy[] = [
  ["Run Doctor", "doctor", "bad_home index_failed no_gh no_git no_ssh not_installed old_git start_failed store_failed write_failed"],
  ["Show Hosts", "boardSettings", "host_disabled host_lost link_lost shut_down unknown_host"],
  ["Enter API Key…", "linearLogin", "bad_key no_key"],
  ["Search Conversations", "search", "nothing_closed unknown_session"],
  ["Add Account…", "addAccount", "unknown_account"],
  ["Manage Trust", "manageTrust", "untrusted"],
  ["Show Log", "showLog", "internal no_sidecar"],
];

const causeOf = (error: unknown): Cause => (error instanceof ResponseError && (error.data as Cause | undefined)) || {};

/** A refusal of the editor's own, which gets the button for that code. */
export const refusal = (code: string, message: string) => new ResponseError<Cause>(0, message, { code });

/** The sidecar's error in its plain words, with the session that the call was for. */
export function inPlainWords(error: unknown, sessionId: string | undefined): unknown {
  if (!(error instanceof ResponseError)) return error;
  const cause = causeOf(error);
  return new ResponseError(error.code, cause.plain ?? error.message, { sessionId, ...cause });
}

export const codeOf = (error: unknown) => causeOf(error).code ?? "";

export function failureOf(error: unknown): Failure {
  const { code = "", sessionId } = causeOf(error);
  const [label, command] = [...(sessionId ? FOR_A_SESSION : []), ...FOR_ANYTHING].find(([, , codes]) => codes.split(" ").includes(code)) ?? [];
  return { text: messageOf(error), buttons: label && command ? [{ label, command, argument: { sessionId } }] : [] };
}
