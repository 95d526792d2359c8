import type { VariantVersion } from "../../../features/variants/schemas.ts";
import type { Context } from "../context.ts";
import { changeRows } from "./diff.ts";
import { type Action, confirm, type Page, type Row } from "./page.ts";
import { ago, facts, MARKS } from "./words.ts";

const refOf = ({ scope, version }: VariantVersion) => `${scope}@${version}`;

/** As it was typed, so a version may be shortened. Without one, the session follows the head. */
function variantInUse({ session }: Context) {
  const ref = session.settings.variant?.trim().toLowerCase() ?? "none";
  const [scope, start = "head"] = ref.split("@");
  const is = (version: VariantVersion) =>
    version.scope === scope && (start === "head" ? version.isHead : version.version.startsWith(start));
  return { ref, scope, is, followsHead: start === "head" };
}

export const variantsPage = (context: Context): Page => ({
  title: "Variants",
  async load() {
    const { variants } = await context.client.call("variants.list", {});
    const inUse = variantInUse(context);
    const rows = variants.map(
      (head): Row => ({
        ...versionRow(head),
        id: head.scope,
        label: head.scope,
        mark: inUse.scope === head.scope ? MARKS.current : undefined,
        actions: [
          { key: "enter", label: "versions", run: (browser) => browser.open(versionsPage(context, head.scope)) },
          useAction(context, inUse.scope === head.scope ? "none" : head.scope),
        ],
      }),
    );
    return {
      rows,
      summary: rows.length > 0 ? [`This session's variant: ${inUse.ref}`] : [],
      empty: "There are no variants. `xagent variant commit <scope> <folder>` makes one.",
    };
  },
});

const versionsPage = (context: Context, scope: string): Page => ({
  title: scope,
  async load() {
    const { versions } = await context.client.call("variants.log", { scope });
    const inUse = variantInUse(context);
    const rows = versions.map(
      (version): Row => ({
        ...versionRow(version),
        mark: inUse.is(version) ? MARKS.current : undefined,
        note: `${version.isHead ? "head · " : ""}${ago(version.createdAt)}`,
        actions: [
          { key: "enter", label: "changes", run: (browser) => browser.open(changesPage(context, version)) },
          useAction(context, inUse.is(version) && !inUse.followsHead ? "none" : refOf(version)),
          ...(version.isHead ? [] : [restoreAction(context, version)]),
        ],
      }),
    );
    return { rows };
  },
});

const changesPage = ({ client }: Context, version: VariantVersion): Page => ({
  title: version.version,
  load: async () => ({
    rows: changeRows((await client.call("variants.diff", { to: refOf(version) })).files),
    empty: "This version has no files.",
  }),
});

const versionRow = (version: VariantVersion): Row => ({
  id: version.version,
  label: version.version,
  about: version.message,
  note: ago(version.createdAt),
  detail: () =>
    facts({ Version: refOf(version), Head: version.isHead && "yes", Parent: version.parent, Message: version.message }),
});

const useAction = ({ session }: Context, variant: string): Action => ({
  key: "ctrl+s",
  label: variant === "none" ? "stop using" : "use",
  async run(browser) {
    await session.configure({ variant });
    browser.say(`From the next request on, this session's variant is ${variant}.`);
  },
});

const restoreAction = ({ client }: Context, version: VariantVersion): Action => ({
  key: "ctrl+y",
  label: "make head",
  async run(browser) {
    if (!(await confirm(browser, [{ text: `Make ${version.version} the head of ${version.scope}?`, tone: "strong" }])))
      return;
    await client.call("variants.restore", { variant: refOf(version) });
    browser.say(`The head is now ${refOf(version)}.`);
  },
});
