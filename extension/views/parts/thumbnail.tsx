import { useEffect, useRef, useState } from "preact/hooks";
import type { Picture, Session } from "@protocol";
import type { Outcome } from "../shared/messages";
import { read, request } from "../host";
import { Icon } from "./controls";
import { escapeProse } from "./text";

const MOST_CACHED = 300;
const cache = new Map<string, Outcome<{ url: string }>>();

/** Asks the sidecar for it once it is in sight. Another machine's image is copied only on a click. */
function useThumbnail({ path, version }: Picture, remote: boolean) {
  const key = `${version} ${path}`;
  const tile = useRef<HTMLButtonElement>(null);
  const [latest, setLatest] = useState<Outcome<{ url: string }>>();
  useEffect(() => {
    if (remote || cache.has(key)) return;
    const load = async () => {
      sight.disconnect();
      const outcome = await read("thumbnail", { path });
      if (outcome.result) cache.set(key, outcome);
      if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value!);
      setLatest(outcome);
    };
    const sight = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && void load());
    sight.observe(tile.current!);
    return () => sight.disconnect();
  }, [key]);
  return [tile, remote ? undefined : (cache.get(key) ?? latest)] as const;
}

/** The tile has its size before the image comes, so nothing moves. Give it the path as its `key`. */
export function Thumbnail({ session, picture }: { session: Session; picture: Picture }) {
  const [tile, outcome] = useThumbnail(picture, session.card.remote);
  const name = escapeProse(picture.name);
  return (
    <button
      ref={tile}
      class="thumbnail"
      title={outcome?.error ?? name}
      aria-label={`Open ${name}`}
      onClick={() => void request("show", session.id, { kind: "file", path: picture.path })}
    >
      {outcome?.result ? <img src={outcome.result.url} alt="" /> : <Icon name="file-media" />}
    </button>
  );
}

export function Thumbnails({ session, pictures }: { session: Session; pictures: Picture[] }) {
  if (pictures.length === 0) return null;
  return <div class="thumbnails">{pictures.map((picture) => <Thumbnail key={picture.path} {...{ session, picture }} />)}</div>;
}
