import { version } from "../package.json";
import { needsParent, runAsParent } from "../src/app/cli/parent.ts";

const args = process.argv.slice(2);

// Answered before anything is loaded: installers and prompts ask for it often.
if (args.length === 1 && args[0] === "--version") {
  console.log(version);
} else if (needsParent(args)) {
  await runAsParent(args);
} else {
  setTimeout(() => Bun.unsafe.setJITPolicy(1), 100).unref();
  const { main } = await import("../src/app/cli/main.ts");
  await main(args, version);
}
