import { useMemo } from "preact/hooks";
import type { Ask, Session } from "@protocol";
import { request } from "../host";
import { AskPanel } from "../parts/ask";
import { Since } from "../parts/clock";
import { Dot, menuContext, Tools, Warnings } from "../parts/session";

interface Props {
  session: Session;
  ask: Ask | undefined;
  selected: boolean;
  stale: boolean;
}

/** An event changes one card of hundreds, so the others aren't drawn again. */
export const Card = (props: Props) => useMemo(() => draw(props), Object.values(props));

const NEW_FOR_MS = 5000;

function draw({ session, ask, selected, stale }: Props) {
  const { id, title, card } = session;
  const onControl = (event: Event) => (event.target as Element).closest("button, textarea") !== null;
  const open = (event: Event) => onControl(event) || void request("open", id);
  return (
    <article
      class={`card ${card.tone}`}
      tabIndex={0}
      data-stop
      data-session={id}
      data-state={session.state}
      data-new={ask && Date.now() - Date.parse(ask.openedAt) < NEW_FOR_MS}
      data-vscode-context={menuContext(session)}
      aria-current={selected}
      aria-label={`${title}, ${card.status}${stale ? ", out of date" : ""}. ${ask?.text ?? card.line}`}
      onFocus={() => void request("select", id, false)}
      onClick={(event) => void request("select", id, !onControl(event))}
      onDblClick={open}
      onKeyDown={(event) => event.key === "Enter" && open(event)}
    >
      <header>
        <span class="mark" aria-hidden="true">{card.mark}</span>
        <span class="name" title={title}>{title}</span>
        <Since time={ask?.openedAt ?? session.stateSince} waiting={ask !== undefined} />
        <Dot card={card} />
      </header>
      <div class="where">
        <span class="name" title={session.cwd}>{card.where} · {card.status}</span>
        <Tools id={id} inspect />
      </div>
      {ask ? <AskPanel key={ask.key} ask={ask} stale={stale} brief /> : card.line && <p class="lines">{card.line}</p>}
      <Warnings session={session} />
      {card.chips.length > 0 && <div class="chips">{card.chips.map((chip) => <span class="chip">{chip}</span>)}</div>}
    </article>
  );
}
