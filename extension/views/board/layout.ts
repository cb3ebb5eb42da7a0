// Which card sits where.
import type { Session } from "@protocol";
import { inBoardOrder } from "../../src/order";

export interface Group {
  key: string;
  label: string;
  ids: string[];
}

export function arrange(sessions: Iterable<Session>): Group[] {
  const groups = Map.groupBy(inBoardOrder(sessions), ({ card }) => card.group);
  return [...groups].map(([key, members]) => ({ key, label: members[0]!.card.groupLabel, ids: members.map(({ id }) => id) }));
}

/** `shown` as it is, with the sessions that it lacks at the very end, where they push nothing aside. */
export function holdStill(shown: Group[], current: Group[]): Group[] {
  const placed = new Set(shown.flatMap(({ ids }) => ids));
  const newcomers = current.flatMap(({ ids }) => ids).filter((id) => !placed.has(id));
  if (newcomers.length === 0) return shown;
  const earlier = shown.find(({ key }) => key === "new")?.ids ?? [];
  return [...shown.filter(({ key }) => key !== "new"), { key: "new", label: "New", ids: [...earlier, ...newcomers] }];
}

/** How many cards belong under "Your move" and aren't shown there. */
export function heldBack(shown: Group[], current: Group[]): number {
  const yours = (groups: Group[]) => groups.find(({ key }) => key === "move")?.ids ?? [];
  const there = new Set(yours(shown));
  return yours(current).filter((id) => !there.has(id)).length;
}
