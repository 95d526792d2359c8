/** `npm run test:tools`. Its name keeps it out of `npm test`. */
import { describe, test } from "bun:test";
import { lacks } from "../process.ts";
import { LEVELS, OLD_KERNELS, ORDINARY_USER, type Setup } from "../shell.ts";
import { PRIVATE_STORIES } from "./private-stories.ts";
import { STORIES } from "./stories.ts";
import { tell } from "./story.ts";

/** The last is what Ubuntu 24.04 has. */
const LINUX_SETUPS = [
  ...LEVELS,
  ...ORDINARY_USER,
  ...OLD_KERNELS.filter(({ level, abi }) => level === "reduced" && abi === 4),
];

const SETUPS: Setup[] = process.platform === "darwin" ? [{ name: "macOS", level: "full", abi: 0 }] : LINUX_SETUPS;
if (SETUPS.length === 0) throw new Error("There is no sandbox here to try the tools in. `xagent doctor` says why.");

/** An ordinary user cannot run what is installed in root's home. */
function missingFor({ dropsRoot }: Setup, programs: string[]) {
  const asUser = dropsRoot ? ["setpriv", "--reuid=1", "--regid=1", "--clear-groups"] : [];
  return programs.filter((name) => !Bun.spawnSync([...asUser, "sh", "-c", `command -v ${name}`]).success);
}

for (const [name, story] of Object.entries({ ...STORIES, ...PRIVATE_STORIES })) {
  describe(name, () => {
    for (const setup of SETUPS) {
      const missing = missingFor(setup, story.needs).join(" and ");
      const isSkipped = lacks(!missing);
      if (isSkipped) console.warn(`Skipping ${name} at ${setup.name}: ${missing} is not on the PATH.`);
      if (story.work.length > 0) test.skipIf(isSkipped)(`fresh home, ${setup.name}`, () => tell(story, setup, false));
      if (story.before) test.skipIf(isSkipped)(`lived-in home, ${setup.name}`, () => tell(story, setup, true));
    }
  });
}
