import type { ProjectContext } from "../../runtime/project.ts";
import { load, readRules } from "./feature.ts";
import type { CallFacts } from "./rule.ts";

export { type CallView, isClaudeTool, namesOf, viewsOf } from "./call-view.ts";

/** Why a deny or ask rule stops a command for which nobody is asked, such as a template's. */
export const ruleAgainstCommand = (project: ProjectContext, text: string) =>
  reasonAgainst(project, { names: ["Bash"] }, text);

export const ruleAgainstHost = (project: ProjectContext, host: string) =>
  reasonAgainst(project, { names: ["WebFetch"], host });

function reasonAgainst(project: ProjectContext, facts: Partial<CallFacts>, command?: string): string | undefined {
  const files = project.once(readRules);
  const objection = files && load().judge(files, { names: [], input: {}, reads: [], writes: [], ...facts }, command);
  return objection && ("ask" in objection ? objection.ask : objection.refusal.reason);
}
