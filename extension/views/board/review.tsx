// The Review tab: open pull requests and recent workflow runs, by repository.
import type { PullRequest, RepositoryPulls, WorkflowRun } from "@protocol";
import { call, run } from "../host";
import { isConnected, type ViewState } from "../state";
import { Countdown, Since, useIsPast } from "../parts/clock";
import { IconButton, useSettled } from "../parts/controls";
import { fits } from "./filter";
import type { TabProps } from "./project";
import { browse, SessionsOn, Starting, TrackerList, TrackerPage, useFrozenOrder, useStart, useTracker } from "./tracker";

const MOST_CHECKS = 3;
const MERGES = { merge: "Merge", squash: "Squash and Merge", rebase: "Rebase and Merge" };

export function Review(props: TabProps) {
  const { result, error, ask } = useTracker("prs/list", props);
  const listed = result?.repositories.filter(({ project }) => (props.project?.id ?? project) === project);
  return (
    <TrackerPage key={props.project?.id} name="review" {...props} error={error} empty={result?.repositories.length === 0}>
      {(frozen) => listed?.map((each) => <Repository key={each.folder} listed={each} frozen={frozen} refresh={() => ask(true)} {...props} />)}
    </TrackerPage>
  );
}

function Repository({ listed, frozen, refresh, viewState, filter }: TabProps & { listed: RepositoryPulls; frozen: boolean; refresh: () => void }) {
  const { project, name, folder, freshness, runsFreshness } = listed;
  const rows = useFrozenOrder(listed.pullRequests, frozen).filter(([pull]) => fits(filter, `#${pull.number}`, pull.title, pull.branch, pull.author, pull.status));
  const count = rows.filter(([, gone]) => !gone).length;
  const runs = listed.runs.filter((each) => fits(filter, each.workflow, each.title, each.branch, each.status));
  const stale = freshness.stale || !isConnected(viewState);
  return (
    <>
      <TrackerList id={`pulls ${folder}`} {...{ name, count, freshness, refresh }} empty={filter.trim() ? "None fits." : "No open pull requests."}>
        {rows.map(([pull, gone]) => <Pull key={pull.url} {...{ pull, project, viewState, stale, gone }} />)}
      </TrackerList>
      {(runs.length > 0 || (runsFreshness.problem && !freshness.problem)) && (
        <div class="runs" data-stale={runsFreshness.stale || !isConnected(viewState)}>
          <TrackerList
            id={`runs ${folder}`}
            name="Workflow runs"
            count={runs.length}
            freshness={freshness.problem ? { ...runsFreshness, problem: null } : runsFreshness}
            empty=""
          >
            {runs.map((each) => <Run key={each.url} {...each} />)}
          </TrackerList>
        </div>
      )}
    </>
  );
}

interface PullProps {
  pull: PullRequest;
  project: string;
  viewState: ViewState;
  stale: boolean;
  /** It is no longer listed, and is drawn only because the order is frozen. */
  gone: boolean;
}

function Pull({ pull, project, viewState, stale, gone }: PullProps) {
  const { url, number, title, head, status, tone, failedChecks } = pull;
  const [fix, isStarting] = useStart("fixPullRequest", { pullRequest: url, project });
  const word = gone ? "No longer open" : stale ? `${status} (stale)` : status;
  return (
    <article class={`card ${tone}`} tabIndex={0} data-anchor={url} data-stale={stale || gone || undefined} aria-label={`#${number} ${title}, ${word}`}>
      <header>
        <span class="lines" title={title}><span class="number">#{number}</span> {title}</span>
        <IconButton icon="link-external" label="Open on GitHub" onClick={() => browse(url)} />
      </header>
      <p class="facts">
        <span class="name" title={`${pull.branch} into ${pull.base}, by ${pull.author}`}>{[pull.branch, pull.author].filter(Boolean).join(" · ")}</span>
        <Since time={pull.updatedAt} waiting={false} />
      </p>
      <div class="chips">
        <span class={`chip ${stale || gone ? "none" : tone}`}>{word}</span>
        <span class="chip">+{pull.added} −{pull.removed}</span>
        <span class="chip" title={`Its head, which is all that a merge will take: ${head}`}>{head.slice(0, 7)}</span>
      </div>
      {pull.reason && <p class="muted small">{pull.reason}</p>}
      {failedChecks.length > 0 && (
        <p class="small">
          Failed:{" "}
          {failedChecks.slice(0, MOST_CHECKS).map((check, index) => (
            <>{index > 0 && ", "}{check.url ? <button class="link" title={check.url} onClick={() => browse(check.url!)}>{check.name}</button> : check.name}</>
          ))}
          {failedChecks.length > MOST_CHECKS && ` and ${failedChecks.length - MOST_CHECKS} more`}
        </p>
      )}
      <SessionsOn ids={pull.sessions} viewState={viewState} />
      <Actions pull={gone ? { ...pull, merging: null } : pull} project={project} fix={fix} disabled={stale || gone || isStarting} />
      {isStarting && <Starting />}
      {pull.mergeFailure && <p class="small merge-failure" role="alert">{pull.mergeFailure}</p>}
    </article>
  );
}

function Actions({ pull, project, fix, disabled }: { pull: PullRequest; project: string; fix: () => void; disabled: boolean }) {
  const { url, head, base, verdict, concern, confirmMerge, confirmBypass, actions, methods, merging } = pull;
  // A click that was meant for the commit or the verdict before must not take this one.
  const settled = useSettled(`${head} ${base} ${verdict} ${actions.join()} ${!merging}`) && !disabled;
  const target = { pullRequest: url, project };
  const method = methods[0] ?? "merge";
  const merge = (bypass: boolean) => settled && run("mergePullRequest", { ...target, head, base, verdict, method, bypass, confirmation: bypass ? confirmBypass : confirmMerge });
  if (merging) return <Merging {...merging} undo={() => void call("prs/undo", target)} />;
  if (actions.length === 0) return null;
  return (
    <div class="choices">
      {actions.includes("fix") && <button class="primary" aria-disabled={!settled} onClick={() => settled && fix()}>Fix…</button>}
      {actions.includes("merge") && <button class={concern ? "" : "primary"} aria-disabled={!settled} onClick={() => merge(false)}>{MERGES[method]}{concern && " Anyway…"}</button>}
      {actions.includes("bypass") && <button aria-disabled={!settled} onClick={() => merge(true)}>Bypass and Merge…</button>}
    </div>
  );
}

/** The clock ends the Undo, since the sidecar's update may be late or never come. */
function Merging({ at, undoable, undo }: NonNullable<PullRequest["merging"]> & { undo: () => void }) {
  const isTooLate = useIsPast(at) || !undoable;
  return (
    <div class="choices merging" role="status">
      {isTooLate ? <span>Merging…</span> : <><button onClick={undo}>Undo</button><span>Merging in <Countdown to={at} /></span></>}
    </div>
  );
}

function Run({ url, workflow, title, branch, status, tone, startedAt }: WorkflowRun) {
  return (
    <button class="flat run" data-anchor={url} title={`${workflow} on ${branch}: ${title}`} onClick={() => browse(url)}>
      <span class={`dot ${tone}`} />
      <span class="name">{workflow} <span class="muted">{branch}</span></span>
      <span class="count">{status}</span>
      <Since time={startedAt} waiting={false} />
    </button>
  );
}
