import type { Connection } from "../shared/messages";
import { request, run } from "../host";
import type { ViewState } from "../state";
import { Icon, SPINNER } from "./controls";
import { WithCode } from "./text";

const HEADLINES = {
  connecting: "Connecting to Callboard…",
  reconnecting: "Connection lost. Reconnecting…",
  failed: "Callboard's sidecar did not start.",
  stopped: "Callboard was shut down.",
  "no-python": "No usable Python was found.",
};

/** Says why the view isn't live, and what to do about it. */
export function ConnectionBanner({ connection: { state, reason, canGetPython }, hasRows }: { connection: Connection; hasRows: boolean }) {
  if (state === "connected") return null;
  const trying = state === "connecting" || state === "reconnecting";
  return (
    <div class="banner" role="status" data-connection={state}>
      <p class="headline">
        <Icon name={trying ? SPINNER : "debug-disconnect"} /> {HEADLINES[state]}
      </p>
      {reason && reason !== HEADLINES[state] && <p><WithCode text={reason} /></p>}
      {hasRows && <p class="muted">What you see here may be out of date.</p>}
      {!trying && (
        <div class="choices">
          {canGetPython && <button class="primary" onClick={() => run("getPython")}>Get Python with uv</button>}
          <button class={canGetPython ? undefined : "primary"} onClick={() => void request("connect")}>{state === "stopped" ? "Start" : "Try Again"}</button>
          {state === "no-python" && <button onClick={() => void request("choosePython")}>Open Setting</button>}
          {state !== "stopped" && <button onClick={() => run("showLog")}>Show Log</button>}
        </div>
      )}
    </div>
  );
}

/** Says which sources are lost, and why. Without `only`, all of them. */
export function LostScopes({ viewState, only }: { viewState: ViewState; only?: string }) {
  const lost = Object.entries(viewState.lost).filter(([scope]) => (only ?? scope) === scope);
  if (lost.length === 0 || viewState.connection.state !== "connected") return null;
  return (
    <div class="banner lost" role="status" tabIndex={0}>
      {lost.map(([scope, reason]) => (
        <details key={scope} open={lost.length === 1}>
          <summary class="headline"><Icon name="debug-disconnect" /> {scope.replace(/^[^:]*:/, "")} is out of reach</summary>
          <p><WithCode text={reason} /></p>
          <p class="muted">Its cards may be out of date, and take no answers.</p>
        </details>
      ))}
    </div>
  );
}
