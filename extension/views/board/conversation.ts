// A project's conversation with its Lead, kept current.
import { useEffect, useState } from "preact/hooks";
import type { LeadConversation } from "@protocol";
import { read, useNotification, type Params } from "../host";

export type Which = Pick<Params<"lead/show">, "project" | "cwd">;

/** A notification can overtake the reply that it follows, so of two versions the later revision wins. */
function merged(known: LeadConversation | undefined, news: LeadConversation): LeadConversation {
  const latest = known && known.revision > news.revision ? known : news;
  const versions = [...(known?.entries ?? []), ...news.entries].sort((a, b) => a.id - b.id || a.revision - b.revision);
  const entries = [...new Map(versions.map((entry) => [entry.id, entry])).values()];
  return { ...latest, entries: entries.filter(({ id }) => id >= latest.first) };
}

/** The conversation stays while the sidecar is away, and is read afresh from the next sidecar. */
export function useConversation(which: Which, connected: boolean) {
  const [shown, setShown] = useState<{ conversation?: LeadConversation; error?: string }>({});
  const [buffer] = useState<{ early?: LeadConversation[] }>({});
  useNotification("lead/changed", (news) => {
    if (buffer.early) buffer.early.push(news);
    else setShown((old) => (old.conversation?.project === news.project ? { conversation: merged(old.conversation, news) } : old));
  });
  useEffect(() => {
    if (!connected) return;
    const early: LeadConversation[] = (buffer.early = []);
    void read("lead/show", { ...which, watch: true }).then(({ result, error }) => {
      if (buffer.early !== early) return;
      buffer.early = undefined;
      setShown({ conversation: result && early.filter(({ project }) => project === result.project).reduce(merged, result), error });
    });
  }, [connected]);
  return shown;
}
