/** /variant: the pages of variants, their versions, and what each version changed. */

import { variantRefOf } from "../../protocol/run-config.ts";
import { changeRows } from "../../ui/terminal/change-rows.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { openAction, type Page, type Row, type RowAction } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS, strong } from "../../ui/terminal/page-words.ts";
import type { VariantVersion } from "./schemas.ts";

export const mount: Mount = (context) => context.addTab("variant:", variantsPage);

/** As it was typed, so a version may be shortened. Without one, the session follows the head. */
function variantInUse({ session }: TerminalContext) {
  const ref = session.settings.variant?.trim().toLowerCase() ?? "none";
  const [scope, start = "head"] = ref.split("@");
  const is = (version: VariantVersion) =>
    version.scope === scope && (start === "head" ? version.isHead : version.version.startsWith(start));
  return { ref, scope, is, followsHead: start === "head" };
}

const variantsPage = (context: TerminalContext): Page => ({
  title: "Variants",
  async load() {
    const { variants } = await context.client.call("variants.list", {});
    const inUse = variantInUse(context);
    const rows = variants.map((head) => ({
      ...versionRow(head),
      id: head.scope,
      label: head.scope,
      mark: inUse.scope === head.scope ? MARKS.current : undefined,
      actions: [
        openAction("versions", () => versionsPage(context, head.scope)),
        useAction(context, inUse.scope === head.scope ? "none" : head.scope),
      ],
    }));
    return {
      rows,
      summary: rows.length > 0 ? [`This session's variant: ${inUse.ref}`] : [],
      empty: "There are no variants. In a shell, `xagent variant commit <scope> <folder>` makes one.",
    };
  },
});

const versionsPage = (context: TerminalContext, scope: string): Page => ({
  title: scope,
  async load() {
    const { versions } = await context.client.call("variants.log", { scope });
    const inUse = variantInUse(context);
    const rows = versions.map((version) => ({
      ...versionRow(version),
      mark: inUse.is(version) ? MARKS.current : undefined,
      note: `${version.isHead ? "head · " : ""}${ago(version.createdAt)}`,
      actions: [
        openAction("changes", () => changesPage(context, version)),
        useAction(context, inUse.is(version) && !inUse.followsHead ? "none" : variantRefOf(version)),
        ...(version.isHead ? [] : [restoreAction(context, version)]),
      ],
    }));
    return { rows };
  },
});

const changesPage = ({ client }: TerminalContext, version: VariantVersion): Page => ({
  title: version.version,
  load: async () => ({
    rows: changeRows((await client.call("variants.diff", { to: variantRefOf(version) })).files),
    empty: "This version has no files.",
  }),
});

const versionRow = (version: VariantVersion): Row => ({
  id: version.version,
  label: version.version,
  about: version.message,
  note: ago(version.createdAt),
  detail: () =>
    facts({
      Version: variantRefOf(version),
      Head: version.isHead && "yes",
      Parent: version.parent,
      Message: version.message,
    }),
});

const useAction = ({ session }: TerminalContext, variant: string): RowAction => ({
  key: "ctrl+s",
  label: variant === "none" ? "stop using" : "use",
  run: () => session.configure({ variant }),
  done: `From the next request on, this session's variant is ${variant}.`,
});

const restoreAction = ({ client }: TerminalContext, version: VariantVersion): RowAction => ({
  key: "ctrl+y",
  label: "make head",
  confirm: [strong(`Make ${version.version} the head of ${version.scope}?`)],
  run: () => client.call("variants.restore", { variant: variantRefOf(version) }),
  done: `The head is now ${variantRefOf(version)}.`,
});
