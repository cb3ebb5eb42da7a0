// The page's side of the line to the extension host.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Ask, Session } from "@protocol";
import type { Delta, FromView, Link, Requests, ToView } from "../src/messages";
import { inAnswerOrder } from "../src/order";

interface Editor {
  postMessage(message: FromView): void;
  getState(): unknown;
  setState(state: unknown): void;
}
declare function acquireVsCodeApi(): Editor;
export const editor = acquireVsCodeApi();

export interface World {
  link: Link;
  selected: string | null;
  sessions: Map<string, Session>;
  asks: Map<string, Ask>;
  /** The host wants the keyboard on this session. A new object each time. */
  reveal?: { id: string };
}

const replies = new Map<number, (result: never) => void>();
// A reply meant for the page before this one must not match a request of ours.
let serial = Date.now();

/** Resolves to `undefined` if it failed. The person has then been told why. */
export function request<Name extends keyof Requests>(name: Name, ...args: Parameters<Requests[Name]>) {
  return new Promise<Awaited<ReturnType<Requests[Name]>> | undefined>((resolve) => {
    replies.set(++serial, resolve);
    editor.postMessage({ type: "request", serial, name, args });
  });
}

function patched<Row>(rows: Map<string, Row> | undefined, { put, drop }: Delta<Row>): Map<string, Row> {
  const next = new Map([...(rows ?? []), ...put]);
  drop.forEach((key) => next.delete(key));
  return next;
}

/** Nothing until the host has spoken. */
export function useWorld(): World | undefined {
  const [world, setWorld] = useState<World>();
  useLayoutEffect(() => {
    addEventListener("message", ({ data }: MessageEvent<ToView>) => {
      if (data.type === "reply") {
        replies.get(data.serial)?.(data.result as never);
        replies.delete(data.serial);
      } else if (data.type === "reveal") {
        setWorld((old) => old && { ...old, reveal: { id: data.id } });
      } else {
        const { link, selected, sessions, asks } = data;
        setWorld((old) => ({ ...old, link, selected, sessions: patched(old?.sessions, sessions), asks: patched(old?.asks, asks) }));
      }
    });
    editor.postMessage({ type: "ready" });
  }, []);
  return world;
}

export const asksBySession = ({ asks }: World) => Map.groupBy(inAnswerOrder(asks.values()), (ask) => ask.sessionId);
