// What each of the Board's tabs is given.
import type { World } from "../world";
import type { Chosen } from "./project";

export interface TabProps {
  world: World;
  /** None is all projects. */
  project: Chosen | undefined;
  /** What is typed in the search box. */
  filter: string;
}
