import type { Link } from "../../src/messages";
import { request } from "../host";
import { Icon } from "./controls";

const HEADLINES = {
  connecting: "Connecting to Callboard…",
  reconnecting: "Connection lost. Reconnecting…",
  failed: "Callboard's sidecar did not start.",
  stopped: "Callboard was shut down.",
  "no-python": "No usable Python was found.",
};

/** Says why the view isn't live, and what to do about it. */
export function LinkBanner({ link: { state, reason }, hasRows }: { link: Link; hasRows: boolean }) {
  if (state === "connected") return null;
  const trying = state === "connecting" || state === "reconnecting";
  return (
    <div class="banner" role="status" data-link={state}>
      <p class="headline">
        <Icon name={trying ? "loading codicon-modifier-spin" : "debug-disconnect"} /> {HEADLINES[state]}
      </p>
      {reason && reason !== HEADLINES[state] && <p>{reason}</p>}
      {hasRows && <p class="muted">What you see here may be out of date.</p>}
      {!trying && (
        <div class="choices">
          <button class="primary" onClick={() => void request("connect")}>{state === "stopped" ? "Start" : "Try Again"}</button>
          {state === "no-python" && <button onClick={() => void request("choosePython")}>Open Setting</button>}
          {state !== "stopped" && <button onClick={() => void request("showLog")}>Show Log</button>}
        </div>
      )}
    </div>
  );
}
