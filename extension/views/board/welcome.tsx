import { useEffect, useState } from "preact/hooks";
import type { Harness } from "../shared/messages";
import { request, run } from "../host";
import type { Chosen } from "./project";

/** The Board with no sessions: what can be started, and how to get the rest. */
export function Welcome({ project }: { project: Chosen | undefined }) {
  const [harnesses, setHarnesses] = useState<Harness[]>();
  const look = () => void request("harnesses").then((found) => setHarnesses(found ?? []));
  useEffect(look, []);

  const missing = harnesses?.filter(({ installed }) => !installed) ?? [];
  return (
    <div class="welcome">
      <p>No sessions{project && ` in ${project.name}`} yet. Start an agent, and its card will tell you when it needs you.</p>
      {!harnesses && <p class="muted">Looking for installed agents…</p>}
      {harnesses?.filter(({ installed }) => installed).map(({ id, label }) => (
        <button key={id} class="primary" onClick={() => run("newSession", { harness: id, project: project?.id })}>New {label}</button>
      ))}
      {missing.length > 0 && <h2>Not installed</h2>}
      {missing.map(({ id, label, install }) => (
        <div key={id} class="missing">
          {label}
          <pre>{install}</pre>
        </div>
      ))}
      {harnesses && (missing.length > 0 || harnesses.length === 0) && <button class="link" onClick={look}>Look again</button>}
    </div>
  );
}
