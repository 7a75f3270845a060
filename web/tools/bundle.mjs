// bundle.mjs FOLDER [APP...]: builds src/apps/APP.ts, or every app, into FOLDER/APP.{js,css,html}.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const web = dirname(dirname(fileURLToPath(import.meta.url)));

function modulesIn(folder) {
  return readdirSync(join(web, "src", folder))
    .filter((file) => file.endsWith(".ts"))
    .map((file) => basename(file, ".ts"))
    .sort();
}

// `import all from "every:FOLDER"` gives the default export of each module in src/FOLDER.
const everyModule = {
  name: "every",
  setup(bundler) {
    bundler.onResolve({ filter: /^every:/ }, ({ path }) => ({
      path: path.slice("every:".length),
      namespace: "every",
    }));
    bundler.onLoad({ filter: /./, namespace: "every" }, ({ path }) => {
      const names = modulesIn(path);
      const imports = names.map((name, i) => `import m${i} from "./${name}.ts";`).join("");
      return {
        contents: `${imports} export default [${names.map((_, i) => `m${i}`).join()}];`,
        resolveDir: join(web, "src", path),
      };
    });
  },
};

// The libraries' licences ask for their notices in every copy. Equal texts are given once.
function notices(inputs) {
  const packagesByText = new Map();
  const names = inputs.map((path) => /node_modules\/([^/]+)\//.exec(path)?.[1]).filter(Boolean);
  for (const name of new Set(names)) {
    const text = readFileSync(join(web, "node_modules", name, "LICENSE"), "utf8").trim();
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), name]);
  }
  return [...packagesByText]
    .map(([text, list]) => `/*! ${list.join(", ")}\n${text}\n*/\n`)
    .join("");
}

// The policy lets this script and this style run, and nothing load.
function standalonePage(script, style) {
  if (/<\/script|<!--/i.test(script)) throw new Error("the script cannot be inlined in HTML");
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy =
    `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:; ` +
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sonde</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<body>
<noscript>This page draws with JavaScript. "sonde report RUN" prints the report as text.</noscript>
<script type="application/json" id="sonde-data"><!--data--></script>
<script>${script}</script>
</html>
`;
}

async function bundle(folder, app) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: web,
    entryPoints: [`src/apps/${app}.ts`],
    outdir: folder,
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    legalComments: "none",
    target: ["chrome100", "firefox102", "safari15.4"],
    plugins: [everyModule],
  });
  const output = (suffix) => outputFiles.find((file) => file.path.endsWith(suffix))?.text ?? "";
  const script = output(".js") + notices(Object.keys(metafile.inputs)).replaceAll("\r", "");
  const style = output(".css");
  writeFileSync(join(folder, `${app}.js`), script);
  writeFileSync(join(folder, `${app}.css`), style);
  writeFileSync(join(folder, `${app}.html`), standalonePage(script, style));
}

const [folder, ...apps] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const app of apps.length ? apps : modulesIn("apps")) await bundle(resolve(folder), app);
