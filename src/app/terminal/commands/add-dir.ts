import type { Deed } from "../command.ts";

export const command: Deed = {
  async run({ session, note }, dir) {
    // A folder that is dragged into a terminal arrives quoted, or with its spaces escaped.
    const path = /^(["'])(.*)\1$/.exec(dir)?.[2] ?? dir.replaceAll("\\ ", " ");
    if (!path) throw new Error("Name a folder. For example: /add-dir ../api");
    await session.configure({ addDirs: [...session.settings.addDirs, path] });
    note(`From the next run on, the work also takes in ${session.settings.addDirs.join(", ")}.`);
  },
};
