import { expect, test } from "bun:test";
import { layoutProblems } from "./layout.ts";

const uses = (path) => `import { x } from "${path}";`;
const usesType = (path) => `import type { X } from "${path}";`;

test.each([
  ["a static import", uses("../runtime/b.ts")],
  ["a type import", usesType("../runtime/b.ts")],
  ["a re-export", 'export type { X } from "../runtime/b.ts";'],
  ["an import for effect", 'import "../runtime/b.ts";'],
  ["import()", 'await import("../runtime/b.ts");'],
  ["typeof import()", 'let b: typeof import("../runtime/b.ts");'],
  ["require()", 'require("../runtime/b.ts");'],
])("%s that points up is found", (_, text) => {
  expect(layoutProblems({ "lib/a.ts": text })).toEqual(["lib/a.ts -> runtime/b.ts: imports must point down"]);
});

test.each([
  ["imports must point down", { "providers/a.ts": usesType("../store/b.ts") }],
  ["imports must point down", { "app/a.ts": uses("../build/b.ts") }],
  ["misc is not a layer", { "misc/a.ts": uses("../lib/b.ts") }],
  ["only tests may import testing/", { "build/a.ts": uses("../testing/b.ts") }],
  ["import only features/b/index.ts", { "features/a/x.ts": usesType("../b/schemas.ts") }],
  ["import only features/b/index.ts", { "app/x.ts": usesType("../features/b/feature.ts") }],
  ["import only features/b/feature.ts", { "app/features.ts": uses("../features/b/tools.ts") }],
  ["lib/ and lib/sub/ are in a cycle", { "lib/a.ts": uses("./sub/b.ts"), "lib/sub/c.ts": usesType("../d.ts") }],
  [
    "features/a/ and features/b/ are in a cycle",
    {
      "features/a/deep/x.ts": uses("../../b/index.ts"),
      "features/b/x.ts": uses("../c/index.ts"),
      "features/c/x.ts": usesType("../a/index.ts"),
    },
  ],
  ["lib/b.ts -> node:fs: a page", { "features/a/page/x.ts": uses("../../../lib/b.ts"), "lib/b.ts": uses("node:fs") }],
  ["bun:sqlite: a page", { "features/a/page/x.ts": uses("bun:sqlite") }],
  ["through the Client", { "app/x.ts": uses("../store/store.ts") }],
  [
    "through the Client",
    { "features/a/cli.ts": uses("./logic.ts"), "features/a/logic.ts": usesType("../../runtime/services.ts") },
  ],
])("finds: %s (%#)", (problem, sources) => {
  expect(layoutProblems(sources).join("\n")).toContain(problem);
});

test("allows what the layout allows", () => {
  const sources = {
    "app/features.ts": uses("../features/a/feature.ts"),
    "features/a/cli.ts": uses("./schemas.ts") + usesType("./logic.ts"),
    "features/a/logic.ts": uses("../b/index.ts") + uses("./leaf/x.ts") + uses("../../runtime/services.ts"),
    "features/b/page/main.ts": usesType("../../../lib/b.ts"),
    "lib/b.ts": uses("node:fs"),
    "lib/b.test.ts": uses("../testing/app.ts"),
  };
  expect(layoutProblems(sources)).toEqual([]);
});
