// The prompts that a session has not taken yet. Each can be taken back, whole, to the reply box.
import type { Session } from "@protocol";
import { splitPrompt } from "../shared/reply";
import { call } from "../host";
import { useSaved } from "../saved";
import { Icon, IconButton } from "../parts/controls";
import { can } from "../shared/sessions";
import { Section } from "./section";

export function Prompts({ session }: { session: Session }) {
  const [, changeDraft] = useSaved(session.id, "draft", "");
  const [, changeImages] = useSaved<string[]>(session.id, "images", []);
  const { queued, unsent = [] } = session;
  const takeBack = async (index?: number) => {
    const taken = await call("unqueue", { session: session.id, ...(index && { index }) });
    if (!taken) return;
    const prompts = taken.prompts.map(splitPrompt);
    changeDraft((draft) => [...prompts.map(({ text }) => text), draft].filter(Boolean).join("\n\n"));
    changeImages((now) => [...new Set([...prompts.flatMap(({ images }) => images), ...now])]);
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
