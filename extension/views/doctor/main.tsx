// What is wrong on this machine, worst first, each with the button that cures it.
import { mount } from "../page";
import type { ViewState } from "../state";
import "./doctor.css";
import { useEffect, useState } from "preact/hooks";
import type { Check } from "../shared/messages";
import { request, run } from "../host";
import { Icon, SPINNER } from "../parts/controls";
import { ConnectionBanner } from "../parts/connection";
import { WithCode } from "../parts/text";

const VERDICTS = { failed: ["error", "red", "Broken"], warning: ["warning", "yellow", "Worth a look"], ok: ["pass", "none", "In order"] } as const;

function headline(broken: Check[], doubtful: Check[]): string {
  const titles = (checks: Check[]) => new Intl.ListFormat("en").format(checks.map(({ title }) => title));
  if (broken.length > 0) return `${titles(broken)} ${broken.length === 1 ? "needs" : "need"} mending.`;
  return doubtful.length > 0 ? `Nothing that you use is broken. Have a look at ${titles(doubtful)}.` : "All is well.";
}

function Doctor({ viewState }: { viewState: ViewState }) {
  const [checks, setChecks] = useState<Check[]>();
  const [checking, setChecking] = useState(false);
  const examine = async () => {
    setChecking(true);
    setChecks(await request("runDoctor"));
    setChecking(false);
  };
  useEffect(() => void examine(), []);
  // Only our own commands are followed by a new check. In a terminal or a file, the person has yet to act.
  const press = async ({ name, button }: Check) => (await request("pressDoctorButton", name)) && button?.kind === "callboard" && examine();
  const { failed = [], warning = [], ok = [] } = Object.groupBy(checks ?? [], ({ verdict }) => verdict);
  return (
    <div class="doctor" aria-busy={checking}>
      <header>
        <h1>Doctor</h1>
        <button aria-disabled={checking} onClick={() => checking || void examine()}>Check Again</button>
        <button onClick={() => run("showLog")}>Show Log</button>
      </header>
      <ConnectionBanner connection={viewState.connection} hasRows={false} />
      <p role="status">{checking ? <><Icon name={SPINNER} /> Checking this machine…</> : checks && headline(failed, warning)}</p>
      {[...failed, ...warning].map((check) => <Finding key={check.name} check={check} press={press} />)}
      {ok.length > 0 && <h2>In order</h2>}
      <div>{ok.map((check) => <Finding key={check.name} check={check} press={press} />)}</div>
    </div>
  );
}

function Finding({ check, press }: { check: Check; press: (check: Check) => Promise<unknown> }) {
  const { title, verdict, text, cure, button } = check;
  const [icon, tone, word] = VERDICTS[verdict];
  const [pressing, setPressing] = useState(false);
  const click = () => {
    setPressing(true);
    void press(check).then(() => setPressing(false));
  };
  return (
    <section class={verdict === "ok" ? "in-order" : `card ${tone}`} aria-label={`${title}: ${word}`}>
      <h3><Icon name={icon} /> {title}</h3>
      <div>
        <p><WithCode text={text} /></p>
        {cure && <p><WithCode text={cure} /></p>}
        {button && <button class={verdict === "ok" ? "" : "primary"} aria-disabled={pressing} onClick={() => pressing || click()}>{button.label}</button>}
      </div>
    </section>
  );
}

mount(Doctor);
