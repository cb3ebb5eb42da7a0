import type { ComponentChildren } from "preact";
import type { Ask, Session } from "@protocol";
import { AskPanel, pressDigit } from "../parts/ask";
import { Since } from "../parts/clock";
import { Icon, useFocusOn } from "../parts/controls";
import { Dot, menuContext, Tools, Warnings } from "../parts/session";
import { Markdown } from "../parts/text";

const TASK_ICONS = { pending: "circle-large", active: "play-circle", done: "pass-filled" };
const BACKGROUND_ICONS = { subagent: "hubot", command: "terminal" };

interface Props {
  session: Session;
  asks: Ask[];
  stale: boolean;
  reveal: object | undefined;
}

export function Details({ session, asks, stale, reveal }: Props) {
  const { card, checklist, background, queued } = session;
  const page = useFocusOn<HTMLDivElement>(reveal);
  const keyDown = (event: KeyboardEvent) =>
    pressDigit(event, (event.target as Element).closest("fieldset, .ask") ?? page.current);
  const done = checklist.filter(({ status }) => status === "done").length;
  return (
    <div class="details" ref={page} tabIndex={-1} data-session={session.id} data-stale={stale} onKeyDown={keyDown}>
      <header data-vscode-context={menuContext(session)}>
        <span class="mark" aria-hidden="true">{card.mark}</span>
        <h1>{session.title}</h1>
        <Tools id={session.id} inspect={false} />
      </header>
      <p class="state">
        <Dot card={card} /> {card.status} <Since time={asks[0]?.openedAt ?? session.stateSince} waiting={asks.length > 0} />
      </p>
      <dl>
        <dt>Folder</dt>
        <dd title={session.cwd}>{card.where}</dd>
        {session.model && <><dt>Model</dt><dd>{session.model}</dd></>}
        {session.contextTokens !== null && <><dt>Context</dt><ContextUse used={session.contextTokens} of={session.contextWindow} /></>}
      </dl>
      <Warnings session={session} />
      {asks.map((ask) => (
        <div key={ask.key} class={`card ${card.tone}`}><AskPanel ask={ask} stale={stale} brief={false} /></div>
      ))}
      {session.request && <Section title="Request"><p class="verbatim">{session.request}</p></Section>}
      {session.lastWords && (
        <Section title="Last words">
          {session.harness ? <Markdown text={session.lastWords} /> : <pre>{session.lastWords}</pre>}
        </Section>
      )}
      <Items title={`Checklist ${done}/${checklist.length}`} items={checklist.map(({ status, text }) => [TASK_ICONS[status], status, text])} />
      <Items title="In the background" items={background.map(({ kind, text }) => [BACKGROUND_ICONS[kind], kind, text])} />
      <Items title="Queued" items={queued.map((text) => ["history", "queued", text])} />
    </div>
  );
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

function ContextUse({ used, of }: { used: number; of: number | null }) {
  if (!of) return <dd>{compact.format(used)} tokens</dd>;
  return (
    <dd>
      <progress value={used} max={of} aria-label="Context used" /> {compact.format(used)} of {compact.format(of)}
    </dd>
  );
}

const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

function Items({ title, items }: { title: string; items: [icon: string, meaning: string, text: string][] }) {
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <ul class="items">
        {items.map(([icon, meaning, text]) => (
          <li class={meaning}>
            <span role="img" aria-label={meaning} title={meaning}><Icon name={icon} /></span>
            <span class="verbatim">{text}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
