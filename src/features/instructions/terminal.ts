/** /init. */
import type { Mount } from "../../ui/terminal/context.ts";

export const mount: Mount = (context) =>
  context.addCommand("init", ({ session }, extra) => session.send(`${REQUEST}\n${extra}`.trimEnd()));

const REQUEST = `Write AGENTS.md at the root of this project, for a coding agent that is new to it. If there is one, improve it and keep what is still true.
First read the README, the build and CI files, any instructions for other agents, and enough code to be sure. Give the exact commands to build, lint and test (one test too), the layout, and the conventions and pitfalls that the code does not make obvious. State only what you checked, leave out general advice, and stay under about 60 lines.`;
