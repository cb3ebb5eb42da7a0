import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Ask } from "@protocol";
import { request } from "../host";
import { Diff, Markdown, unmasked } from "./text";

/** An ask's command, diff or plan. Whatever is cut, by the sidecar or to be `brief`, says so. */
export function Detail({ ask, brief }: { ask: Ask; brief: boolean }) {
  const [whole, setWhole] = useState<string>();
  const [overflows, setOverflows] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current!;
    const measure = () => setOverflows(element.scrollHeight > element.clientHeight + 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [ask.detail]);

  const text = whole ?? ask.detail;
  const showAll = async () => setWhole(ask.clipped ? await request("detail", ask.key) : ask.detail);
  return (
    <div class="detail">
      <div ref={box} class={brief && whole === undefined ? "brief" : undefined}>
        {ask.detailFormat === "markdown" ? (
          <Markdown text={text} />
        ) : ask.detailFormat === "diff" ? (
          <Diff text={text} />
        ) : (
          <pre>{unmasked(text)}</pre>
        )}
      </div>
      {whole === undefined && (ask.clipped || overflows) && (
        <button class="link" onClick={() => void showAll()}>Clipped. Show all</button>
      )}
    </div>
  );
}
