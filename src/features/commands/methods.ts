import { Routes } from "../../protocol/routes.ts";
import { defineMethod } from "../../runtime/method.ts";
import { ProjectParams, projectContextAt, withRunOptions } from "../../runtime/project.ts";
import { routesOf } from "./routes.ts";

export const methods = {
  "commands.list": defineMethod({
    description:
      "Lists every `/` command that works, and why any other does not. Templates come from `~/.codex/prompts/`, `~/.claude/commands/`, `~/.xagent/prompts/`, and the project's `.claude/commands/` and `.xingular/prompts/`. A later one replaces an earlier one of the same name. Plugins' templates have a prefix.",
    params: ProjectParams,
    result: Routes,
    handle: async ({ cwd, ...options }, { services }) =>
      routesOf(services, await withRunOptions(projectContextAt(cwd, services), options)),
  }),
};
