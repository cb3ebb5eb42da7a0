// What the extension host and its two views say to each other.
import type { Ask, Session, Verbs } from "@protocol";

export type Harness = Verbs["harnesses"]["result"]["harnesses"][number];
export type Answer = Verbs["answer"]["params"];

/** How this window stands with the sidecar. In every state but `connected`, the rows are stale. */
export interface Link {
  state: "connecting" | "connected" | "reconnecting" | "failed" | "stopped" | "no-python";
  reason?: string;
}

export interface Delta<Row> {
  put: [key: string, row: Row][];
  drop: string[];
}

/** What a view may ask for. The host tells the person about a failure, and the view gets `undefined`. */
export interface Requests {
  harnesses(): Promise<Harness[]>;
  start(harness: string): Promise<void>;
  select(id: string, looked: boolean): void;
  open(id: string): void;
  inspect(id: string): Promise<void>;
  answer(answer: Answer): Promise<true>;
  detail(key: string): Promise<string>;
  send(id: string, text: string, queue: boolean): Promise<true>;
  keep(id: string): Promise<void>;
  restore(): Promise<void>;
  connect(): void;
  showLog(): void;
  choosePython(): Promise<void>;
}

export type ToView =
  | { type: "update"; link: Link; selected: string | null; sessions: Delta<Session>; asks: Delta<Ask> }
  | { type: "reveal"; id: string }
  | { type: "reply"; serial: number; result: unknown };

export type FromView = { type: "ready" } | { type: "request"; serial: number; name: keyof Requests; args: unknown[] };
