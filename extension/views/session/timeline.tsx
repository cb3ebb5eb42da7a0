// The conversation step by step, oldest first. It grows at its end, so what is being read stays put.
import { useEffect, useState } from "preact/hooks";
import type { Entry, Session } from "@protocol";
import { call, request, useVerb, type Params } from "../host";
import { toggled } from "../kept";
import { Icon, SPINNER } from "../parts/controls";
import { Diff, Markdown, ordered, Verbatim } from "../parts/text";
import { fromFolder, Line, LineCount } from "./section";
import { Attachments } from "./work";

type Filter = NonNullable<Params<"log">["filter"]>[number];
const FILTERS: Record<Filter, string> = { you: "You", messages: "Messages", tools: "Tools", failures: "Failures", files: "Files" };

const AT_FIRST = 12;
const PAGE = 50;

interface Props {
  session: Session;
  stale: boolean;
}

export function Timeline({ session, stale }: Props) {
  const [filter, setFilter] = useState<Filter[]>([]);
  return (
    <>
      <div class="filters" role="group" aria-label="Show only" hidden={session.work?.counts?.all === 0}>
        {(Object.keys(FILTERS) as Filter[]).map((name) => (
          <button key={name} class="chip" aria-pressed={filter.includes(name)} onClick={() => setFilter(toggled(filter, name))}>
            {FILTERS[name]} <span class="count">{session.work?.counts?.[name] ?? 0}</span>
          </button>
        ))}
      </div>
      <Entries key={filter.join()} {...{ session, stale, filter }} />
    </>
  );
}

interface Stretch {
  entries: Entry[];
  earlier: boolean;
}

/** The newest page, after what was there before it. If the two don't meet, it stands alone. */
function joined(old: Stretch | undefined, newest: Stretch): Stretch {
  const start = old?.entries.findIndex(({ cursor }) => cursor === newest.entries[0]?.cursor) ?? -1;
  if (old && start >= 0) return { entries: [...old.entries.slice(0, start), ...newest.entries], earlier: old.earlier };
  const first = newest.entries.findIndex(({ cursor }) => cursor === old?.entries[0]?.cursor);
  const from = first >= 0 ? first : Math.max(0, newest.entries.length - AT_FIRST);
  return { entries: newest.entries.slice(from), earlier: newest.earlier || from > 0 };
}

function Entries({ session, stale, filter }: Props & { filter: Filter[] }) {
  const params = { session: session.id, filter, limit: PAGE };
  const { result: newest, error } = useVerb("log", stale ? undefined : params, session.work?.revision);
  const [stretch, setStretch] = useState<Stretch>();
  useEffect(() => newest && setStretch((old) => joined(old, newest)), [newest]);
  const showEarlier = async () => {
    const before = stretch?.entries[0]?.cursor;
    const page = await call("log", { ...params, before });
    if (page) setStretch((now) => (now && now.entries[0]?.cursor === before ? { entries: [...page.entries, ...now.entries], earlier: page.earlier } : now));
  };
  if (!stretch) return <p class="muted">{error ?? (stale ? "It can't be read now." : "Reading…")}</p>;
  if (stretch.entries.length === 0) return <p class="muted">{filter.length > 0 ? "None of these." : "Nothing yet."}</p>;
  return (
    <div class="lines-of timeline">
      {newest?.cameFrom && <p class="muted">{ordered(newest.cameFrom)}</p>}
      {stretch.earlier && <button class="link" onClick={() => void showEarlier()}>Show earlier</button>}
      {stretch.entries.map((entry) => <Step key={entry.cursor} session={session} entry={entry} />)}
    </div>
  );
}

const ICONS = { message: "comment", plan: "checklist", command: "terminal", edit: "edit", tool: "tools", error: "error", note: "info" };
const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

function Step({ session, entry }: { session: Session; entry: Entry }) {
  const [open, setOpen] = useState(false);
  const { role, kind, status, exitCode, tool, at } = entry;
  const running = status === "pending" && session.busy && !session.stale;
  const icon = running ? SPINNER : status === "failed" ? "error" : status === "declined" ? "circle-slash" : role === "user" ? "account" : ICONS[kind];
  const subject = fromFolder(entry.text.slice(0, 400), session.cwd).replace(/\s+/g, " ");
  const verdict = status === "declined" ? "declined" : status === "failed" && (exitCode ? `exit ${exitCode}` : "failed");
  return (
    <div class="step" data-role={role} data-kind={kind}>
      <Line icon={icon} text={kind === "tool" ? `${tool} ${subject}` : subject || tool} expanded={open} onClick={() => setOpen(!open)}>
        {kind === "edit" && <LineCount {...entry} />}
        {verdict && <span class="verdict">{verdict}</span>}
        {entry.attachments.length > 0 && <Icon name="attach" />}
        {at && <time dateTime={at}>{clock.format(Date.parse(at))}</time>}
      </Line>
      {open && <StepInFull session={session} entry={entry} />}
    </div>
  );
}

function StepInFull({ session, entry }: { session: Session; entry: Entry }) {
  const [whole, setWhole] = useState<Entry>();
  const { role, kind, text, detail, path, attachments } = whole ?? entry;
  const showAll = async () => setWhole((await call("log", { session: session.id, at: entry.cursor }))?.entries[0]);
  const isProse = role === "assistant" || kind === "plan";
  return (
    <div class="in-full">
      {kind !== "edit" && <div tabIndex={0}>{isProse ? <Markdown text={text} /> : <Verbatim text={text} />}</div>}
      {detail && <div tabIndex={0}>{kind === "edit" ? <Diff text={detail} /> : <Verbatim text={detail} />}</div>}
      <Attachments session={session} attachments={attachments} />
      {entry.clipped && !whole && <button class="link" onClick={() => void showAll()}>Clipped. Show all</button>}
      {path && <button class="link" title={ordered(path)} onClick={() => void request("show", session.id, { kind: "diff", path })}>Open the file's diff</button>}
    </div>
  );
}
