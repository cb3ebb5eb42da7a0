import * as vscode from "vscode";
import type { Ask, FeedEvent, Session } from "@protocol";

interface Scope {
  streamId: string;
  sequence: number;
  sessions: Set<string>;
  asks: Set<string>;
}

/** This window's copy of the sessions and asks. A lost connection leaves it as it was. */
export class Feed {
  readonly sessions = new Map<string, Session>();
  readonly asks = new Map<string, Ask>();

  private readonly scopes = new Map<string, Scope>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private changeIsDue = false;

  apply(event: FeedEvent): void {
    if (event.type === "reset") this.clear(event);
    const scope = this.scopes.get(event.scope);
    if (scope?.streamId !== event.streamId || event.sequence <= scope.sequence) return;
    scope.sequence = event.sequence;

    const putSession = (session: Session) => {
      this.sessions.set(session.id, session);
      scope.sessions.add(session.id);
    };
    const putAsk = (ask: Ask) => {
      this.asks.set(ask.key, ask);
      scope.asks.add(ask.key);
    };
    switch (event.type) {
      case "reset":
        event.sessions.forEach(putSession);
        event.asks.forEach(putAsk);
        break;
      case "session.upsert":
        putSession(event.session);
        break;
      case "ask.upsert":
        putAsk(event.ask);
        break;
      case "session.remove":
        this.sessions.delete(event.id);
        scope.sessions.delete(event.id);
        break;
      case "ask.remove":
        this.asks.delete(event.key);
        scope.asks.delete(event.key);
        break;
      default:
        return;
    }
    this.announce();
  }

  private clear({ scope: name, streamId }: FeedEvent): void {
    const old = this.scopes.get(name);
    old?.sessions.forEach((id) => this.sessions.delete(id));
    old?.asks.forEach((key) => this.asks.delete(key));
    this.scopes.set(name, { streamId, sequence: -Infinity, sessions: new Set(), asks: new Set() });
  }

  /** A burst of events is drawn once. */
  private announce(): void {
    if (this.changeIsDue) return;
    this.changeIsDue = true;
    setTimeout(() => {
      this.changeIsDue = false;
      this.changed.fire();
    }, 8);
  }
}
