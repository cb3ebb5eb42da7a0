// What the sidecar last said of the editor's other windows.
import type { Notifications, Session } from "@protocol";

let others: Notifications["window/others"]["windows"] = [];

/** The names of the other windows that have a tab on it. */
export const otherWindows = ({ id }: Session) => others.filter(({ sessions }) => sessions.includes(id)).map(({ name }) => name);

export const setOtherWindows = (windows: typeof others) => (others = windows);
