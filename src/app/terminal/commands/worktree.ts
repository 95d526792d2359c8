import { afterMerging, afterRemoving } from "../../../ui/worktrees.ts";
import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { enterWorktree, removeWorktree, worktreesPage } from "../pages/worktrees.ts";

export const command: Deed = {
  async run(context, args) {
    const { client, session, note } = context;
    const [first = "", name, ...rest] = args.split(/\s+/);
    const verb = first.toLowerCase();
    if (verb === "" || verb === "list") return new PageViewer(context, worktreesPage(context));
    if (rest.length > 0) throw new Error("A worktree's name is one word, as in /worktree fix-login.");
    if (verb === "new" || verb === "create" || verb === "open") return enterWorktree(context, name);
    if (verb !== "merge" && verb !== "remove") return enterWorktree(context, args);

    const cwd = session.workingDirectory;
    const meant =
      name ??
      (await client.call("worktrees.list", { cwd })).worktrees.find(({ path }) => path === session.workspaceRoot)?.name;
    if (!meant) throw new Error(`Name the worktree, as in /worktree ${verb} fix-login.`);
    if (verb === "remove") return note(afterRemoving(await removeWorktree(context, meant, false)));
    const merged = await client.call("worktrees.merge", { cwd, name: meant });
    return note(afterMerging(merged), merged.outcome === "conflicts" ? "warning" : "info");
  },
};
