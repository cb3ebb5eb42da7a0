// An agent's text, shown as what it is and never run as markup.
import MarkdownIt from "markdown-it";
import { useMemo } from "preact/hooks";

const markdown = new MarkdownIt({ html: false }).disable("image");
markdown.validateLink = (url) => /^https?:\/\//i.test(url);

export function Markdown({ text }: { text: string }) {
  const html = useMemo(() => markdown.render(text), [text]);
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}

/** Spells out the characters that could make a command read as another: controls and changes of direction. */
export const unmasked = (text: string) =>
  text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });

const DIFF_LINES: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk" };

export function Diff({ text }: { text: string }) {
  const lines = unmasked(text).trimEnd().split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return (
    <pre class="diff">
      {lines.map((line, index) => (
        <div class={index < firstHunk ? "hunk" : DIFF_LINES[line.charAt(0)]}>{line || " "}</div>
      ))}
    </pre>
  );
}
