/** What the source declares, and the build works out and fills in. */
import type { Feature } from "../runtime/feature.ts";

/** Deriving these from zod at every launch would cost a tenth of it. */
async function toolSchemas() {
  const { FEATURES } = await import("../app/features.ts");
  const { schemaOf } = await import("../agent/prompt/prefix.ts");
  const tools = FEATURES.flatMap((feature: Feature) => feature.tools ?? []);
  return Object.fromEntries(tools.map((tool) => [tool.name, schemaOf(tool.input)]));
}

const forBrowser = (entry: string, format: "esm" | "iife") =>
  Bun.build({ entrypoints: [`src/features/${entry}`], target: "browser", format, minify: true, metafile: true });

/** `inputs` are the files that went into the pages. */
export async function constants() {
  const phone = await forBrowser("remote/page/index.html", "esm");
  const main = await forBrowser("browser/page/main.ts", "iife");
  const source = await forBrowser("browser/page/source.ts", "iife");
  const byServedPath = phone.outputs.map(async (file) => [
    file.path.replace(/^\.(\/index\.html)?\/?/, "/"),
    { type: file.type, text: await file.text() },
  ]);
  const values = {
    TOOL_SCHEMAS: await toolSchemas(),
    SUBCOMMAND_NAMES: (await import("../app/cli/subcommands.ts")).subcommandNames(),
    PHONE_PAGE: Object.fromEntries(await Promise.all(byServedPath)),
    INSPECTOR_SCRIPTS: { main: await main.outputs[0]?.text(), source: await source.outputs[0]?.text() },
  };
  return {
    define: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)])),
    inputs: [phone, main, source].flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {})),
  };
}
