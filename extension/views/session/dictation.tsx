import { useEffect, useRef, useState } from "preact/hooks";
import { read, useVerb } from "../host";
import { Since } from "../parts/clock";
import { IconButton, SPINNER } from "../parts/controls";

interface Props {
  stale: boolean;
  onWords: (words: string) => void;
  onError: (message: string | undefined) => void;
}

/** The microphone's button, which is absent where dictation can't work. The words are never sent unread. */
export function Dictation({ stale, onWords, onError }: Props) {
  const available = useVerb("dictation/status", stale ? undefined : {}).result?.available;
  const [phase, setPhase] = useState<{ name: "opening" | "listening" | "writing"; since: string }>();
  const enter = (name: "opening" | "listening" | "writing") => setPhase({ name, since: new Date().toISOString() });
  // Counts the recordings, so that the reply for a discarded one is ignored.
  const take = useRef(0);

  const start = async () => {
    const mine = ++take.current;
    onError(undefined);
    enter("opening");
    const { error } = await read("dictation/start", {});
    if (mine !== take.current) return;
    onError(error);
    if (error) setPhase(undefined);
    else enter("listening");
  };
  const finish = async () => {
    const mine = take.current;
    enter("writing");
    const { result, error } = await read("dictation/stop", {});
    if (mine !== take.current) return;
    setPhase(undefined);
    if (result?.text) onWords(result.text);
    else onError(error ?? "No words were heard.");
  };
  const discard = () => {
    take.current++;
    setPhase(undefined);
    void read("dictation/cancel", {});
  };

  // When the view moves on to another session, what was said goes to the draft of the one that it was said to.
  const leave = useRef(() => {});
  leave.current = () => (phase?.name === "listening" ? void finish() : phase?.name === "opening" ? discard() : undefined);
  useEffect(() => () => leave.current(), []);

  if (!available) return null;
  const listening = phase?.name === "listening";
  const label = !phase ? "Dictate" : { opening: "Opening the microphone", listening: "Finish Dictation", writing: "Transcribing" }[phase.name];
  return (
    <span class="dictation" data-phase={phase?.name} onKeyDown={(event) => event.key === "Escape" && phase && discard()}>
      {listening && <Since time={phase.since} waiting />}
      {phase && <IconButton icon="close" label="Discard Dictation" onClick={discard} />}
      <IconButton key="main" icon={!phase ? "mic" : listening ? "mic-filled" : SPINNER} label={label} disabled={stale || (phase && !listening)} onClick={listening ? finish : start} />
    </span>
  );
}
