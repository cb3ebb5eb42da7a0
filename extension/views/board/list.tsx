import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import type { Session } from "@protocol";
import { asksBySession, type World } from "../host";
import { useKept, VIEW } from "../kept";
import { Icon } from "../parts/controls";
import { Dot } from "../parts/session";
import { Card } from "./card";
import { trackHeight, useHand } from "./hand";
import { handleKey } from "./keys";
import { arrange, heldBack, holdStill, type Group } from "./layout";

const MOST_DOTS = 8;

export function List({ world }: { world: World }) {
  const list = useRef<HTMLDivElement>(null);
  const held = useHand(list);
  const [folded, changeFolded] = useKept<string[]>(VIEW, "folded", []);
  const unfold = (key?: string) => changeFolded((keys) => keys.filter((each) => each !== key));

  const current = arrange(world.sessions.values());
  const shown = useRef(current);
  shown.current = held ? holdStill(shown.current, current) : current;
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const catchUp = () => {
    shown.current = current;
    redraw();
  };

  // Moving an element takes the focus from it, and drawing a card for the first time can't give it.
  const toFocus = useRef<string>(undefined);
  const focused = document.hasFocus() ? document.activeElement : null;
  useLayoutEffect(() => {
    if (focused instanceof HTMLElement && document.activeElement === document.body) focused.focus({ preventScroll: true });
    const card = toFocus.current && list.current?.querySelector<HTMLElement>(`[data-session="${CSS.escape(toFocus.current)}"]`);
    if (card) card.focus();
    toFocus.current = undefined;
  });
  useLayoutEffect(() => {
    if (!world.reveal) return;
    toFocus.current = world.reveal.id;
    unfold(world.sessions.get(world.reveal.id)?.card.group);
    catchUp();
  }, [world.reveal]);

  const asks = asksBySession(world);
  const stale = world.link.state !== "connected";
  const waiting = heldBack(shown.current, current);
  // One flat list, so that a card keeps its element, and what is typed in it, when it changes group.
  const rows = shown.current.flatMap((group) => {
    const open = !folded.includes(group.key);
    const members = group.ids.flatMap((id) => world.sessions.get(id) ?? []);
    const toggle = () => (open ? changeFolded((keys) => [...keys, group.key]) : unfold(group.key));
    const header = <Header key={`group ${group.key}`} {...{ group, members, open, toggle }} />;
    const cards = (open ? group.ids : []).map((id) => {
      const session = world.sessions.get(id);
      return (
        <div key={id} class="row" data-group={group.key} ref={trackHeight}>
          {session && <Card session={session} ask={asks.get(id)?.[0]} selected={id === world.selected} stale={stale} />}
        </div>
      );
    });
    return [header, ...cards];
  });

  return (
    <div class="list" ref={list} data-held={held} data-stale={stale} onKeyDown={handleKey}>
      <div class="rows">{rows}</div>
      {waiting > 0 && (
        <button class="primary held-back" onClick={() => (catchUp(), list.current?.scrollTo(0, 0))}>
          <Icon name="arrow-up" /> {waiting} more {waiting === 1 ? "needs" : "need"} you
        </button>
      )}
    </div>
  );
}

interface HeaderProps {
  group: Group;
  members: Session[];
  open: boolean;
  toggle: () => void;
}

function Header({ group, members, open, toggle }: HeaderProps) {
  // A large group shows a dot and a number for each state in place of a dot for each session.
  const tallied = members.length > MOST_DOTS;
  const dots = [...Map.groupBy(members, ({ id, card }) => (tallied ? card.tone : id)).values()];
  return (
    <button class="header" data-stop data-group={group.key} aria-expanded={open} onClick={toggle}>
      <Icon name={open ? "chevron-down" : "chevron-right"} />
      <span class="name" title={group.label}>{group.label}</span>
      <span class="count">{members.length}</span>
      <span class="dots" aria-hidden="true">
        {dots.map((same) => <><Dot card={same[0]!.card} />{tallied && same.length}</>)}
      </span>
    </button>
  );
}
