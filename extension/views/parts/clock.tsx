import { useEffect, useState } from "preact/hooks";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

// One timer for every clock, so that they tick together.
const clocks = new Set<() => void>();
setInterval(() => clocks.forEach((tick) => tick()), 1000);

/** Redraws only when the words change. */
function useTicking(words: () => string): string {
  const [, setShown] = useState("");
  useEffect(() => {
    const tick = () => setShown(words());
    clocks.add(tick);
    return () => void clocks.delete(tick);
  });
  return words();
}

const secondsSince = (time: string) => Math.floor((Date.now() - Date.parse(time)) / 1000);

function age(seconds: number): string {
  if (seconds < MINUTE) return "now";
  if (seconds < HOUR) return `${Math.floor(seconds / MINUTE)}m`;
  return seconds < DAY ? `${Math.floor(seconds / HOUR)}h` : `${Math.floor(seconds / DAY)}d`;
}

const wait = (seconds: number) =>
  seconds < HOUR ? `${Math.floor(seconds / MINUTE)}:${String(seconds % MINUTE).padStart(2, "0")}` : age(seconds);

/** How long ago: roughly, or to the second while somebody is kept `waiting`. */
export function Since({ time, waiting }: { time: string; waiting: boolean }) {
  const words = useTicking(() => (waiting ? wait : age)(Math.max(0, secondsSince(time))));
  return <time dateTime={time} title={`Since ${new Date(time).toLocaleString()}`}>{words}</time>;
}

export function Countdown({ to }: { to: string }) {
  return <time dateTime={to}>{useTicking(() => `${Math.max(0, -secondsSince(to))} s`)}</time>;
}
