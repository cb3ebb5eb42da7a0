import { mount } from "../page";
import type { World } from "../world";
import "./board.css";
import "./card.css";
import { useLayoutEffect, useState } from "preact/hooks";
import { useKept, VIEW } from "../kept";
import { keepFocus } from "../parts/focus";
import { LinkBanner } from "../parts/link";
import { Filter, TabRow } from "./header";
import { ProjectRow, type Chosen } from "./project";
import { Settings } from "./settings";
import { TABS } from "./tabs";

const opensFilter = ({ key, ctrlKey, metaKey, shiftKey, target }: KeyboardEvent) =>
  ctrlKey || metaKey ? key === "f" && !shiftKey : key === "/" && !(target as Element).matches("input, textarea");

function Board({ world }: { world: World }) {
  const [tabId, changeTab] = useKept(VIEW, "tab", "sessions");
  const [project, changeProject] = useKept<Chosen | false>(VIEW, "project", false);
  const [search, changeSearch] = useKept<{ text: string } | false>(VIEW, "search", false);
  const [settings, changeSettings] = useKept(VIEW, "settings", false);
  // What is kept comes back without taking the keyboard. Only opening it here does that.
  const [opened, setOpened] = useState<object>();
  const filter = search ? search.text : undefined;
  const setFilter = (text: string | undefined) => changeSearch(() => text !== undefined && { text });
  const openFilter = () => (changeSearch((old) => old || { text: "" }), setOpened({}));
  const showSettings = (shown: boolean) => (changeSettings(() => shown), setOpened(shown ? {} : undefined));
  const tab = TABS.find(({ id }) => id === tabId) ?? TABS[0]!;

  useLayoutEffect(() => {
    if (!world.wish) return;
    showSettings(world.wish.on === "settings");
    if (world.wish.on === "session") changeTab(() => "sessions");
  }, [world.wish]);

  // On the document, since the editor's "Focus on Board View" leaves the keyboard on nothing in particular.
  useLayoutEffect(() => {
    if (settings) return;
    const focus = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();
    const keyDown = (event: KeyboardEvent) => {
      const target = event.target as Element;
      if (opensFilter(event) && !target.closest(".menu")) {
        openFilter();
      } else if (target === document.body && /^Arrow(Up|Down)$/.test(event.key)) {
        focus('#tab-page article[tabindex="0"]');
      } else return;
      // The editor would act on the key as well.
      event.stopPropagation();
      event.preventDefault();
    };
    document.addEventListener("keydown", keyDown);
    return () => document.removeEventListener("keydown", keyDown);
  }, [settings]);

  if (settings) return <Settings world={world} opened={opened} close={() => showSettings(false)} />;
  return (
    <div class="board">
      <header class="top">
        <ProjectRow world={world} chosen={project || undefined} choose={(chosen) => changeProject(() => chosen ?? false)} />
        <TabRow
          tab={tab}
          choose={(id) => changeTab(() => id)}
          filtering={filter !== undefined}
          toggleFilter={() => (search ? setFilter(undefined) : openFilter())}
          openSettings={() => showSettings(true)}
        />
        {filter !== undefined && <Filter label={`Filter ${tab.label.toLowerCase()}`} text={filter} change={setFilter} opened={opened} />}
      </header>
      <LinkBanner link={world.link} hasRows={world.sessions.size > 0} />
      <div class="tab-page" id="tab-page" role="tabpanel" aria-label={tab.label}>
        <tab.Page key={tab.id} world={world} project={project || undefined} filter={filter ?? ""} />
      </div>
    </div>
  );
}

keepFocus();
mount(Board);
