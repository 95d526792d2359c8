/** Takes out of libraries what xagent never uses, but would load at every launch or carry in its executable. */
import { readFileSync } from "node:fs";

type Edit = [find: string | RegExp, replacement: string];

const missing = (what: string) => `Promise.reject(new Error("xagent has no ${what}."))`;

const NO_NODE_UTIL: Edit = [/^import .* from 'node:util';$/gm, "const stripVTControlCharacters = Bun.stripANSI;"];
const NO_LOCALES: Edit = [/^export \* as locales .*$/gm, ""];
const NO_BIDI: Edit = [/import\(.*\/bidi\.js'\)/g, missing("WebDriver BiDi")];
/** Requests are sent with `client.post`, so the hundreds of classes for an SDK's endpoints are not needed. */
const NO_RESOURCES: Edit[] = [
  [/^import .* from "\.\/resources\/.*$/gm, ""],
  [/this\.\w+ = new API\.\w+\(this\);/g, ""],
  [/^ *(OpenAI|Anthropic)\.\w+ = [A-Z]\w+;$/gm, ""],
];

/** By path in node_modules. */
const EDITS: Record<string, Edit[]> = {
  // It spawns only subcommands that are programs of their own.
  "commander/lib/command.js": [NO_NODE_UTIL, [/^import \w+ from 'node:(child_)?process';$/gm, ""]],
  "commander/lib/help.js": [NO_NODE_UTIL],
  "zod/v4/core/index.js": [NO_LOCALES],
  "zod/v4/classic/external.js": [NO_LOCALES],
  "openai/client.mjs": NO_RESOURCES,
  // An error is read from its status and body, whatever its class.
  "@anthropic-ai/sdk/client.mjs": [
    ...NO_RESOURCES,
    [/^import \{ ERROR_CODE_CLASSES .*$/gm, "const ERROR_CODE_CLASSES = new Map();"],
  ],
  // features/mcp passes another validator.
  "@modelcontextprotocol/client/dist/shimsNode.mjs": [
    [/^import .*ajvProvider.*$/gm, "class AjvJsonSchemaValidator {}"],
  ],
  "puppeteer-core/lib/puppeteer/node/BrowserLauncher.js": [NO_BIDI],
  "puppeteer-core/lib/puppeteer/bidi/BrowserConnector.js": [NO_BIDI],
  "@puppeteer/browsers/lib/main.js": [["export { CLI } from './CLI.js';", ""]],
  // Only text is read from a PDF or a web page.
  "unpdf/dist/index.mjs": [['import("#pdfjs-decoders")', missing("image decoders")]],
  "linkedom/esm/html/style-element.js": [["import {parse} from 'cssomnom/parse';", "const parse = () => null;"]],
};

export const slimLibraries: Bun.BunPlugin = {
  name: "slim-libraries",
  setup(build) {
    for (const [file, edits] of Object.entries(EDITS)) {
      let contents = readFileSync(`node_modules/${file}`, "utf8");
      for (const [find, replacement] of edits) {
        const edited = contents.replaceAll(find, replacement);
        if (edited === contents) throw new Error(`${file} no longer has ${find}. Update src/build/slim-libraries.ts.`);
        contents = edited;
      }
      build.onLoad({ filter: new RegExp(`/node_modules/${RegExp.escape(file)}$`) }, () => ({ contents, loader: "js" }));
    }
  },
};
