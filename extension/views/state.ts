// All that a view knows: the feed, and the window around it.
import type { Ask, Session } from "@protocol";
import type { FocusRequest, WindowState } from "./shared/messages";
import { inAnswerOrder } from "./shared/sessions";

export interface ViewState extends WindowState {
  sessions: Map<string, Session>;
  asks: Map<string, Ask>;
  /** A new object each time that the host asks for the focus. */
  focusRequest?: FocusRequest;
}

export const asksBySession = (asks: ViewState["asks"]) => Map.groupBy(inAnswerOrder(asks.values()), (ask) => ask.sessionId);

export const isConnected = (viewState: ViewState) => viewState.connection.state === "connected";
