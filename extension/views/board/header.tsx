// The row of tabs, with search and the menu.
import { EDITABLE, Icon, IconButton, useFocusOn } from "../parts/controls";
import { MenuButton } from "../parts/menu";
import { TABS, type Tab } from "./tabs";

interface TabRowProps {
  tab: Tab;
  choose: (id: string) => void;
  filtering: boolean;
  toggleFilter: () => void;
  openSettings: () => void;
}

export function TabRow({ tab, choose, filtering, toggleFilter, openSettings }: TabRowProps) {
  const keyDown = (event: KeyboardEvent) => {
    const here = TABS.indexOf(tab);
    const index = { ArrowRight: (here + 1) % TABS.length, ArrowLeft: (here || TABS.length) - 1, Home: 0, End: TABS.length - 1 }[event.key];
    if (index === undefined) return;
    choose(TABS[index]!.id);
    ((event.currentTarget as Element).children[index] as HTMLElement).focus();
  };
  return (
    <div class="tab-row">
      <div role="tablist" aria-label="Board" onKeyDown={keyDown}>
        {TABS.map(({ id, label }) => (
          <button key={id} role="tab" tabIndex={id === tab.id ? 0 : -1} aria-selected={id === tab.id} aria-controls="tab-page" onClick={() => choose(id)}>
            {label}
          </button>
        ))}
      </div>
      <IconButton icon="search" label="Filter" pressed={filtering} onClick={toggleFilter} />
      <TabMenu key={tab.id} tab={tab} openSettings={openSettings} />
    </div>
  );
}

function TabMenu({ tab, openSettings }: Pick<TabRowProps, "tab" | "openSettings">) {
  const own = tab.useMenu?.() ?? [];
  const sections = () => [...own, { items: [{ label: "Cards and Hosts…", pick: openSettings }] }];
  return <MenuButton kind="icon" label="Sort, Show and Group" sections={sections}><Icon name="settings" /></MenuButton>;
}

interface FilterProps {
  label: string;
  text: string;
  change: (text: string | undefined) => void;
  opened: object | undefined;
}

/** Down or Enter goes on to the first that fits, and Escape closes it. */
export function Filter({ label, text, change, opened }: FilterProps) {
  const input = useFocusOn<HTMLInputElement>(opened);
  const keyDown = (event: KeyboardEvent) => {
    if (event.isComposing || !["ArrowDown", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    const first = (selector: string) => document.querySelector<HTMLElement>(selector);
    if (event.key === "Escape") change(undefined);
    const next = event.key === "Escape" ? first('[role="tab"][aria-selected="true"]') : (first("#tab-page article:not([data-unfit])") ?? first("#tab-page button"));
    next?.focus();
  };
  return (
    <div class="filter">
      <input ref={input} type="search" placeholder={label} aria-label={label} value={text} onInput={(event) => change(event.currentTarget.value)} onKeyDown={keyDown} {...EDITABLE} />
    </div>
  );
}
