import type { ComponentChildren } from "preact";
import { toggled, useSaved, VIEW } from "../saved";
import { Icon } from "../parts/controls";
import { escapeProse, Inline } from "../parts/text";

interface Props {
  title: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}

/** It folds, and stays folded for every session. */
export function Section({ title, note, children }: Props) {
  const [folded, change] = useSaved<string[]>(VIEW, "folded sections", []);
  const open = !folded.includes(title);
  return (
    <section aria-label={title} data-anchor={title}>
      <h2>
        <button class="flat" aria-expanded={open} onClick={() => change((titles) => toggled(titles, title))}>
          <Icon name={open ? "chevron-down" : "chevron-right"} />
          <span class="name">{title}</span>
          {note !== undefined && <span class="count">{note}</span>}
        </button>
      </h2>
      {open && children}
    </section>
  );
}

interface LineProps {
  icon: string;
  text: string;
  tip?: string;
  isMarkdown?: boolean;
  expanded?: boolean;
  onClick?: () => unknown;
  children?: ComponentChildren;
}

/** A row as in the editor's lists: an icon, a name, and what else there is to say. */
export function Line({ icon, text, tip, isMarkdown, expanded, onClick, children }: LineProps) {
  const name = escapeProse(text.slice(0, 300));
  const face = <><Icon name={icon} /><span class="name">{isMarkdown ? <Inline text={name} /> : name}</span>{children}</>;
  const title = escapeProse((tip ?? text).slice(0, 1000));
  return onClick ? <button class="line" title={title} aria-expanded={expanded} onClick={onClick}>{face}</button> : <div class="line" title={title}>{face}</div>;
}

export const LineCount = ({ added, removed }: { added: number; removed: number }) => (
  <span class="line-count">
    {added > 0 && <span class="plus">+{added}</span>} {removed > 0 && <span class="minus">−{removed}</span>}
  </span>
);

/** A session may be on Windows, whatever this window is on. */
export const fromFolder = (path: string, folder: string) =>
  path.startsWith(`${folder}/`) || path.startsWith(`${folder}\\`) ? path.slice(folder.length + 1) : path;

/** A file's name, and then the folders that it is in. */
export function nameAndPlace(path: string): [name: string, place: string] {
  const end = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\"));
  return [path.slice(end + 1), path.slice(0, Math.max(0, end))];
}
