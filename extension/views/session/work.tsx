// What came of a session's work, and what it was given.
import type { Attachment, ChangedFile, Made as Thing, Session, Since, TestRun } from "@protocol";
import { artifactOf } from "../shared/messages";
import { splitPrompt } from "../shared/reply";
import { request, run } from "../host";
import { useSaved } from "../saved";
import { counted, escapeProse, Markdown, Verbatim } from "../parts/text";
import { Thumbnails } from "../parts/thumbnail";
import { fromFolder, Line, LineCount, nameAndPlace, Section } from "./section";

const FIRST_FEW = 8;
const MORE = 100;

/** The first few, and a button for more. */
function useFew<Item>(session: Session, name: string, items: Item[]) {
  const [most, setMost] = useSaved(session.id, name, FIRST_FEW);
  const more = items.length > most && <button class="link" onClick={() => setMost(() => most + MORE)}>{items.length - most} more</button>;
  return [items.slice(0, most), more] as const;
}

export function News({ session, since }: { session: Session; since: Since | undefined }) {
  const [files, more] = useFew(session, "files shown", since?.files ?? []);
  // The row gets the reply first, but the transcript has more of a long one.
  const words = since?.reply.startsWith(session.lastWords.replace(/…$/, "")) ? since.reply : session.lastWords;
  const unreviewed = session.place?.unreviewed;
  if (!words && files.length === 0 && !since?.lastTest && !unreviewed) return null;
  return (
    <Section title="Since you last looked">
      {words && <div class="words">{session.harness ? <Markdown text={words} /> : <Verbatim text={words} />}</div>}
      <div class="lines-of">
        {files.map((file) => <FileLine key={file.path} session={session} file={file} />)}
        {more}
        {since?.lastTest && <TestLine session={session} test={since.lastTest} />}
      </div>
      {unreviewed && (
        <button onClick={() => run("reviewChanges", { sessionId: session.id })}>
          Review {counted(unreviewed.files, "File")} <LineCount {...unreviewed} />
        </button>
      )}
    </Section>
  );
}

function FileLine({ session, file }: { session: Session; file: ChangedFile }) {
  const [name, place] = nameAndPlace(fromFolder(file.path, session.cwd));
  return (
    <Line icon="diff-single" text={name} tip={`Show the changes to ${file.path}`} onClick={() => request("show", session.id, { kind: "diff", path: file.path })}>
      <small class="name">{escapeProse(place)}</small>
      <LineCount {...file} />
    </Line>
  );
}

const TEST_ICONS = { pending: "ellipsis", passed: "pass", failed: "error", unknown: "question" };
const TEST_WORDS = { pending: "no result yet", passed: "passed", failed: "failed", unknown: "result unknown" };

/** A transcript lists a command as soon as it is asked for, so one with no result may not have begun. */
export const runsCommands = ({ busy, stale, state }: Session) => busy && !stale && state !== "asks";

const TestLine = ({ session, test: { command, status, exitCode } }: { session: Session; test: TestRun }) => (
  <Line icon={TEST_ICONS[status]} text={command}>
    <span class="verdict">{status === "pending" && runsCommands(session) ? "running" : TEST_WORDS[status]}{exitCode !== null && `, exit ${exitCode}`}</span>
  </Line>
);

export function Request({ session }: { session: Session }) {
  const { text, images } = splitPrompt(session.request);
  const attached = session.work?.attachments ?? [];
  // A harness that attaches the pasted images lists them itself.
  const pasted = attached.some(({ kind }) => kind === "image") ? [] : images;
  return (
    <Section title="Request">
      {text && <p class="verbatim request" tabIndex={0}>{text}</p>}
      <Attachments session={session} attachments={[...attached, ...pasted.map((path, index) => ({ kind: "image" as const, name: `image ${index + 1}`, path }))]} />
    </Section>
  );
}

export function Attachments({ session, attachments }: { session: Session; attachments: Attachment[] }) {
  if (attachments.length === 0) return null;
  const isPicture = ({ kind, path }: Attachment) => kind === "image" && path !== null;
  return (
    <div role="group" aria-label="Attachments">
      <Thumbnails session={session} pictures={attachments.filter(isPicture).map(({ name, path }) => ({ name, path: path!, version: "" }))} />
      {attachments.filter((each) => !isPicture(each)).map(({ kind, name, path }) => (
        <Line icon={kind === "image" ? "file-media" : "attach"} text={name} onClick={path ? () => request("show", session.id, { kind: "file", path }) : undefined} />
      ))}
    </div>
  );
}

const MADE_ICONS = { "pull-request": "git-pull-request", plan: "checklist", page: "open-preview", image: "file-media" };

export function Made({ session, made }: { session: Session; made: Thing[] }) {
  const [things, more] = useFew(session, "things shown", made);
  if (made.length === 0) return null;
  const isPicture = ({ kind, path }: Thing) => kind === "image" && path !== null;
  return (
    <Section title="What it made" note={made.length}>
      <div class="lines-of">
        {things.filter((thing) => !isPicture(thing)).map((thing) => (
          <Line icon={MADE_ICONS[thing.kind]} text={thing.title} tip={thing.url ?? thing.path ?? thing.title} onClick={() => request("show", session.id, artifactOf(thing))} />
        ))}
      </div>
      <Thumbnails session={session} pictures={things.filter(isPicture).map(({ title, path, cursor }) => ({ name: title, path: path!, version: cursor }))} />
      {more}
    </Section>
  );
}
