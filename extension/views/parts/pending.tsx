// At the foot of every view, whatever is selected, folded or filtered: answers that are held, and texts that went with none.
import { useLayoutEffect } from "preact/hooks";
import { TYPED, type HeldAnswer, type Typed } from "../../src/messages";
import { request, run } from "../host";
import { useKept, VIEW } from "../kept";
import type { World } from "../world";
import { Countdown } from "./clock";
import { IconButton } from "./controls";
import { can } from "./session";
import { speaksFor } from "./speech";

// A line that was shown for less time than this may not have been read.
const READING_TIMEOUT = 2000;

export function Pending({ world }: { world: World }) {
  const [typed] = useKept<Typed[]>(VIEW, TYPED, []);
  // The host moves a text only when it knows the session. That may be gone.
  const isLeft = ({ key, state }: Typed) => state !== "sending" && !world.asks.has(key) && (state !== "open" || world.link.state === "connected");
  // The Session view lists the drafts of sessions that are gone.
  const isForHere = ({ sessionId, state }: Typed) => (world.sessions.has(sessionId) ? speaksFor(world, sessionId) : state !== "drafted");
  const left = typed.filter((each) => isLeft(each) && isForHere(each));
  return (
    <div class="pending" aria-live="polite">
      <div class="texts">{left.map((each) => <Unsent key={each.key} typed={each} world={world} />)}</div>
      {Object.entries(world.held).map(([key, held]) => <Held key={key} held={held!} named />)}
    </div>
  );
}

export function Held({ held: { answer, until, words, title }, named }: { held: HeldAnswer; named: boolean }) {
  return (
    <p class="held">
      <span>
        Sending {words ? `“${words}”` : "your answer"}{named && <> to <strong>{title}</strong></>} <span aria-hidden="true">in <Countdown to={until} /></span>
      </span>
      <button class="link" title="Undo (Escape)" onClick={() => void request("undoAnswer", answer.key)}>Undo</button>
    </p>
  );
}

function Unsent({ typed: { key, sessionId, title, text, state }, world }: { typed: Typed; world: World }) {
  const [, changeDraft] = useKept(sessionId, "draft", "");
  const session = world.sessions.get(sessionId);
  const hasReplyBox = session !== undefined && can(session, "send");
  const isDrafted = state === "drafted";
  const forget = () => void request("forgetTyped", key);
  const show = () => world.reading === sessionId || run("inspect", { sessionId });
  const add = () => (changeDraft((draft) => [draft, text].filter(Boolean).join("\n\n")), forget(), show());
  // Once it has been read beside the reply box, it doesn't follow the person to other sessions.
  const isBesideDraft = isDrafted && world.reading === sessionId;
  useLayoutEffect(() => {
    const since = Date.now();
    return () => void (isBesideDraft && Date.now() - since > READING_TIMEOUT && forget());
  }, [isBesideDraft]);
  return (
    <div class="unsent">
      <p>
        What you typed for the ask of <strong>{title}</strong> was not sent.{isDrafted && " It is in the reply box."}{" "}
        {isDrafted && world.reading !== sessionId && <button class="link" onClick={() => (forget(), show())}>Show</button>}
      </p>
      {isDrafted && <IconButton icon="close" label="Dismiss" onClick={forget} />}
      {!isDrafted && <blockquote class="verbatim" tabIndex={0}>{text}</blockquote>}
      {!isDrafted && (
        <div class="choices">
          {hasReplyBox && <button onClick={add}>Add to Reply</button>}
          <button onClick={() => void navigator.clipboard.writeText(text)}>Copy</button>
          <button onClick={forget}>Discard</button>
        </div>
      )}
    </div>
  );
}
