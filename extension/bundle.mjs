// Bundles the extension host and the two views into dist/.
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2023", logLevel: "warning" };

await Promise.all([
  build({
    ...common,
    entryPoints: ["extension/src/extension.ts"],
    outfile: "dist/extension.js",
    platform: "node",
    external: ["vscode"],
  }),
  build({
    ...common,
    entryPoints: {
      board: "extension/views/board/main.tsx",
      session: "extension/views/session/main.tsx",
      style: "extension/views/style.css",
    },
    outdir: "dist/views",
    loader: { ".ttf": "file" },
  }),
]);
