/** What the source declares, and the build works out and fills in. */
import { globSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Feature } from "../runtime/feature.ts";

/** Deriving these from zod at every launch would cost a tenth of it. */
async function toolSchemas() {
  const { FEATURES } = await import("../app/features.ts");
  const { schemaOf } = await import("../agent/prompt/prefix.ts");
  const tools = FEATURES.flatMap((feature: Feature) => feature.tools ?? []);
  return Object.fromEntries(tools.map((tool) => [tool.name, schemaOf(tool.input)]));
}

/** `inputs` are the files that went into the pages. */
export async function constants() {
  const pages = await Promise.all(globSync("src/features/*/page").sort().map(bundlePage));
  const values = {
    TOOL_SCHEMAS: await toolSchemas(),
    SUBCOMMAND_NAMES: (await import("../app/cli/subcommands.ts")).subcommandNames(),
    ...Object.fromEntries(pages.map(({ constant, files }) => [constant, files])),
  };
  return {
    define: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)])),
    inputs: pages.flatMap(({ inputs }) => inputs),
  };
}

/**
 * A feature's page/ folder runs in a browser. Its entry points are index.html, and each *-script.ts, which is for
 * injecting into other pages. The feature `remote` gets the bundled files as `REMOTE_PAGE`, by their URL paths.
 */
async function bundlePage(folder: string) {
  const bundle = (entry: string) => {
    const format = entry.endsWith(".html") ? "esm" : "iife";
    return Bun.build({ entrypoints: [entry], target: "browser", format, minify: true, metafile: true });
  };
  const bundles = await Promise.all(globSync(`${folder}/{index.html,*-script.ts}`).sort().map(bundle));
  const files = bundles
    .flatMap(({ outputs }) => outputs)
    .map(async (file) => [
      file.path.replace(/^\.(\/index\.html)?\/?/, "/"),
      { type: file.type, text: await file.text() },
    ]);
  return {
    constant: `${basename(dirname(folder)).toUpperCase().replaceAll("-", "_")}_PAGE`,
    files: Object.fromEntries(await Promise.all(files)),
    inputs: bundles.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {})),
  };
}
