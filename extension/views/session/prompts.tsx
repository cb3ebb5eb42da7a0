// The prompts that a session has not taken yet. Each can be taken back, whole, to the reply box.
import type { Session } from "@protocol";
import { call } from "../host";
import { useKept } from "../kept";
import { Icon, IconButton } from "../parts/controls";
import { can } from "../parts/session";
import { Section } from "./section";

export function Prompts({ session }: { session: Session }) {
  const [, changeDraft] = useKept(session.id, "draft", "");
  const { queued, unsent = [] } = session;
  const takeBack = async (index?: number) => {
    const taken = await call("unqueue", { session: session.id, ...(index && { index }) });
    if (taken) changeDraft((draft) => [...taken.prompts, draft].filter(Boolean).join("\n\n"));
  };
  const count = queued.length + unsent.length;
  const hasReplyBox = can(session, "send");
  if (count === 0) return null;
  return (
    <Section title="Queued" note={count}>
      <ul class="items">
        {[...queued, ...unsent].map((text, index) => {
          const [icon, meaning] = index < queued.length ? ["history", "queued"] : ["warning", "not sent"];
          return (
            <li>
              <span role="img" aria-label={meaning} title={meaning}><Icon name={icon} /></span>
              <span class="verbatim">{text}</span>
              {hasReplyBox && <IconButton icon="reply" label={`Take back prompt ${index + 1}`} onClick={() => void takeBack(index + 1)} />}
            </li>
          );
        })}
      </ul>
      {hasReplyBox && count > 1 && <button class="link" onClick={() => void takeBack()}>Take all back to the reply box</button>}
      {!hasReplyBox && <p class="muted">They are kept for when the session is resumed.</p>}
    </Section>
  );
}
