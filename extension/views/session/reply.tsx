import { useState } from "preact/hooks";
import type { Session } from "@protocol";
import { request } from "../host";
import { useKept } from "../kept";
import { TextBox } from "../parts/controls";

/** A prompt for the session. The draft stays until the sidecar has taken it. */
export function Reply({ session, stale }: { session: Session; stale: boolean }) {
  const [draft, change] = useKept(session.id, "draft", "");
  const [sending, setSending] = useState(false);
  const blocked = stale || sending || !draft.trim();
  const send = async () => {
    if (blocked) return;
    setSending(true);
    const taken = await request("send", session.id, draft, session.busy);
    setSending(false);
    // More may have been typed while it was on its way.
    if (taken) change((now) => (now.startsWith(draft) ? now.slice(draft.length) : now));
  };
  return (
    <footer class="reply">
      <TextBox label="Reply" value={draft} onChange={(text) => change(() => text)} onSubmit={send} />
      <button
        class="primary"
        title={session.busy ? "Send it when the turn ends" : undefined}
        aria-disabled={blocked}
        onClick={() => void send()}
      >
        {session.busy ? "Queue" : "Send"}
      </button>
    </footer>
  );
}
