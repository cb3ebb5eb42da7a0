// The Board's tabs. A new one is a line in this table.
import type { ComponentType } from "preact";
import type { MenuSection } from "../parts/menu";
import { Issues } from "./issues";
import { Lead } from "./lead";
import { Review } from "./review";
import { Sessions, useSessionsMenu } from "./sessions";
import type { TabProps } from "./project";

export interface Tab {
  id: string;
  label: string;
  Page: ComponentType<TabProps>;
  /** A hook that gives the tab's part of the menu at the right. */
  useMenu?: () => MenuSection[];
}

export const TABS: Tab[] = [
  { id: "sessions", label: "Sessions", Page: Sessions, useMenu: useSessionsMenu },
  { id: "review", label: "Review", Page: Review },
  { id: "issues", label: "Issues", Page: Issues },
  { id: "lead", label: "Lead", Page: Lead },
];
