// All that a view knows: the feed, and the window around it.
import type { Ask, Session } from "@protocol";
import type { Surroundings, Wish } from "../src/messages";
import { inAnswerOrder } from "../src/order";

export interface World extends Surroundings {
  sessions: Map<string, Session>;
  asks: Map<string, Ask>;
  /** A new object each time that the host wants the keyboard somewhere. */
  wish?: Wish;
}

export const asksBySession = (asks: World["asks"]) => Map.groupBy(inAnswerOrder(asks.values()), (ask) => ask.sessionId);

export const isConnected = (world: World) => world.link.state === "connected";
