// The conversation step by step, oldest first. It grows at its end, so what is being read stays put.
import { useEffect, useState } from "preact/hooks";
import type { Entry, Session } from "@protocol";
import { call, read, request, useVerb, type Params } from "../host";
import { readSaved, save, toggled, useSaved } from "../saved";
import { Icon, SPINNER } from "../parts/controls";
import { Diff, escapeProse, Markdown, Verbatim } from "../parts/text";
import { fromFolder, Line, LineCount } from "./section";
import { Attachments, runsCommands } from "./work";

type Filter = NonNullable<Params<"log">["filter"]>[number];
const FILTERS: Record<Filter, string> = { you: "You", messages: "Messages", tools: "Tools", failures: "Failures", files: "Files" };

const AT_FIRST = 12;
const PAGE = 50;
const MOST_PAGES_RESTORED = 10;

interface Props {
  session: Session;
  stale: boolean;
}

export function Timeline({ session, stale }: Props) {
  const [filter, setFilter] = useSaved<Filter[]>(session.id, "timeline filter", []);
  return (
    <>
      <div class="filters" role="group" aria-label="Show only" hidden={session.work?.counts?.all === 0}>
        {(Object.keys(FILTERS) as Filter[]).map((name) => (
          <button key={name} class="chip" aria-pressed={filter.includes(name)} onClick={() => setFilter((old) => toggled(old, name))}>
            {FILTERS[name]} <span class="count">{session.work?.counts?.[name] ?? 0}</span>
          </button>
        ))}
      </div>
      <Entries key={filter.join()} {...{ session, stale, filter }} />
    </>
  );
}

interface LoadedEntries {
  entries: Entry[];
  earlier: boolean;
}

/** Appends the newest page to the entries before it. If the two don't overlap, only the newest page is left. */
function joined(old: LoadedEntries | undefined, newest: LoadedEntries): LoadedEntries {
  const start = old?.entries.findIndex(({ cursor }) => cursor === newest.entries[0]?.cursor) ?? -1;
  if (old && start >= 0) return { entries: [...old.entries.slice(0, start), ...newest.entries], earlier: old.earlier };
  const first = newest.entries.findIndex(({ cursor }) => cursor === old?.entries[0]?.cursor);
  const from = first >= 0 ? first : Math.max(0, newest.entries.length - AT_FIRST);
  return { entries: newest.entries.slice(from), earlier: newest.earlier || from > 0 };
}

/** Reads pages back to the step at `start`. It gives up if that step is too far back by now. */
async function backTo(start: string | undefined, newest: LoadedEntries, params: Params<"log">): Promise<LoadedEntries | undefined> {
  let { entries, earlier } = newest;
  for (let pages = 0; start && pages < MOST_PAGES_RESTORED; pages++) {
    const index = entries.findIndex(({ cursor }) => cursor === start);
    if (index >= 0) return { entries: entries.slice(index), earlier: earlier || index > 0 };
    const page = earlier && (await read("log", { ...params, before: entries[0]?.cursor })).result;
    if (!page) break;
    [entries, earlier] = [[...page.entries, ...entries], page.earlier];
  }
}

type Opened = Partial<Record<string, "open" | "whole">>;

function Entries({ session, stale, filter }: Props & { filter: Filter[] }) {
  const params = { session: session.id, filter, limit: PAGE };
  const { result: newest, error } = useVerb("log", stale ? undefined : params, session.work?.revision);
  const [loaded, setLoaded] = useState<LoadedEntries>();
  const [opened, changeOpened] = useSaved<Opened>(session.id, "steps", {});
  // Once a step is opened or earlier ones are shown, the next page starts where this one does.
  const startName = `timeline start ${filter.join()}`;
  useEffect(() => {
    if (!newest) return;
    let isLatest = true;
    const start = loaded ? undefined : readSaved<string>(session.id, startName);
    void backTo(start, newest, params).then((saved) => isLatest && setLoaded((old) => joined(old ?? saved, newest)));
    return () => (isLatest = false);
  }, [newest]);
  const open = (cursor: string, how: Opened[string]) => {
    changeOpened((old) => ({ ...old, [cursor]: how }));
    save(session.id, startName, loaded?.entries[0]?.cursor);
  };
  const showEarlier = async () => {
    const before = loaded?.entries[0]?.cursor;
    const page = await call("log", { ...params, before });
    if (page?.entries[0]) save(session.id, startName, page.entries[0].cursor);
    if (page) setLoaded((now) => (now && now.entries[0]?.cursor === before ? { entries: [...page.entries, ...now.entries], earlier: page.earlier } : now));
  };
  if (!loaded) return <p class="muted">{error ?? (stale ? "It can't be read now." : "Reading…")}</p>;
  if (loaded.entries.length === 0) return <p class="muted">{filter.length > 0 ? "None of these." : "Nothing yet."}</p>;
  return (
    <div class="lines-of timeline">
      {newest?.cameFrom && <p class="muted">{escapeProse(newest.cameFrom)}</p>}
      {loaded.earlier && <button class="link" onClick={() => void showEarlier()}>Show earlier</button>}
      {loaded.entries.map((entry) => <Step key={entry.cursor} {...{ session, entry }} opened={opened[entry.cursor]} open={(how) => open(entry.cursor, how)} />)}
    </div>
  );
}

const ICONS = { message: "comment", plan: "checklist", command: "terminal", edit: "edit", tool: "tools", error: "error", note: "info" };
const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

interface StepProps {
  session: Session;
  entry: Entry;
  opened: Opened[string];
  open: (how: Opened[string]) => void;
}

function Step({ session, entry, opened, open }: StepProps) {
  const { role, kind, status, exitCode, tool, at } = entry;
  const running = status === "pending" && runsCommands(session);
  const icon = running ? SPINNER : status === "failed" ? "error" : status === "declined" ? "circle-slash" : role === "user" ? "account" : ICONS[kind];
  const subject = fromFolder(entry.text.slice(0, 400), session.cwd).replace(/\s+/g, " ");
  const verdict = status === "declined" ? "declined" : status === "failed" && (exitCode ? `exit ${exitCode}` : "failed");
  return (
    <div class="step" data-role={role} data-kind={kind} data-anchor={entry.cursor}>
      <Line icon={icon} text={kind === "tool" ? `${tool} ${subject}` : subject || tool} isMarkdown={role === "assistant" && kind === "message"} expanded={Boolean(opened)} onClick={() => open(opened ? undefined : "open")}>
        {kind === "edit" && <LineCount {...entry} />}
        {verdict && <span class="verdict">{verdict}</span>}
        {entry.attachments.length > 0 && <Icon name="attach" />}
        {at && <time dateTime={at}>{clock.format(Date.parse(at))}</time>}
      </Line>
      {opened && <StepInFull {...{ session, entry, opened, open }} />}
    </div>
  );
}

function StepInFull({ session, entry, opened, open }: StepProps) {
  const { result, error } = useVerb("log", opened === "whole" && !session.stale ? { session: session.id, at: entry.cursor } : undefined);
  const whole = result?.entries[0];
  const { role, kind, text, detail, path, attachments } = whole ?? entry;
  const isProse = role === "assistant" || kind === "plan";
  return (
    <div class="in-full">
      {kind !== "edit" && <div tabIndex={0}>{isProse ? <Markdown text={text} /> : <Verbatim text={text} />}</div>}
      {detail && <div tabIndex={0}>{kind === "edit" ? <Diff text={detail} /> : <Verbatim text={detail} />}</div>}
      <Attachments session={session} attachments={attachments} />
      {entry.clipped && opened !== "whole" && <button class="link" onClick={() => open("whole")}>Clipped. Show all</button>}
      {entry.clipped && opened === "whole" && !whole && <p class="muted">Clipped. {error ?? "Reading the rest…"}</p>}
      {path && <button class="link" title={escapeProse(path)} onClick={() => void request("show", session.id, { kind: "diff", path })}>Open the file's diff</button>}
    </div>
  );
}
