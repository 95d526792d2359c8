/** What each event gives its hooks, and what their answers can do there. */
import { join } from "node:path";
import type { StopVerdict } from "../../agent/agent.ts";
import type { Objection } from "../../agent/gate.ts";
import type { Section } from "../../agent/prompt/sections.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { cutMiddle } from "../../lib/text.ts";
import type { Decision } from "../../protocol/decisions.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { FileProblem, TrustList } from "../../protocol/trust.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import { mayStart, reportSkipped } from "../trust/index.ts";
import type { Answer } from "./answer.ts";
import { namesOf, type Spelling, spellingsOf } from "./dialect.ts";
import { type Firing, fire, fireAndForget, MAX_TEXT_CHARS } from "./fire.ts";
import { LAYOUT } from "./layout.ts";
import { type Hook, type HookEvent, loadHooks } from "./load.ts";
import { ruleHolds } from "./match.ts";

export { finishBackgroundHooks } from "./fire.ts";

const MAX_HOLDS = 5;
const START_CONTEXT = "hooks.start";

/** The sessions whose start this process has announced. */
const started = new Set<string>();

export class LoadedHooks {
  readonly needsTrust: TrustList;
  readonly #hooks: Hook[];
  readonly #root: string;
  /** Set when the person's own file is broken. */
  readonly #fatal: FileProblem | undefined;

  constructor(site: ProjectContext, attends: (hook: Hook) => boolean = () => true) {
    const { hooks, broken, unsupported } = loadHooks(site);
    this.needsTrust = { items: hooks.flatMap(({ item }) => item ?? []), problems: [...broken, ...unsupported] };
    this.#hooks = hooks.filter((hook) => mayStart(hook.item) && attends(hook));
    this.#root = site.boundary.root;
    this.#fatal = broken.find(({ path }) => path === join(site.boundary.home, LAYOUT.home));
  }

  has = (event: HookEvent) => this.#hooks.some((hook) => hook.event === event);

  guards = (tool: string) =>
    this.#hooks.some(({ event, matches }) => event === "PreToolUse" && namesOf(tool).some(matches));

  /** A section and not a note, so that it outlasts a compaction. */
  sections(run: Run): Section[] {
    const wanted = !run.parentRunId && this.has("SessionStart");
    const text = wanted && run.services.store.sessions.value(run.sessionId, START_CONTEXT);
    return text ? [{ id: "session-start", order: 400, budget: text.length, text }] : [];
  }

  async atStart(run: Run) {
    // Going on would be to run without the person's guards.
    if (this.#fatal)
      return run.stop({ code: "invalid_request", reason: `${this.#fatal.path}: ${this.#fatal.problem}` });
    reportSkipped(run, this.needsTrust.items, this.needsTrust.problems);
    if (run.parentRunId || started.has(run.sessionId) || !this.has("SessionStart")) return;

    const source = run.services.store.entries.walkBack(run.transcriptId).some(({ kind }) => kind === "reply")
      ? "resume"
      : "startup";
    const answers = await fire(run, this.#for("SessionStart", { source, model: run.config.model }, source));
    started.add(run.sessionId);
    for (const { block } of answers) if (block) run.notice("warning", "hook_message", cutMiddle(block, MAX_TEXT_CHARS));
    if (answers.length === 0) return;
    const text = attributed(
      run,
      "SessionStart",
      answers.map(({ context, plain }) => context ?? plain),
    );
    run.transaction(() => run.services.store.sessions.setValue(run.sessionId, START_CONTEXT, text));
    run.refreshSections();
  }

  async onPrompt(run: Run, prompt: string, signal: AbortSignal): Promise<string | undefined> {
    const answers = await fire(run, this.#for("UserPromptSubmit", { prompt }), signal);
    const block = joined(answers.map(({ block, halt }) => block ?? halt));
    if (block) return `A hook refused this message, so the model has not seen it: ${block}`;
    tellModel(
      run,
      "UserPromptSubmit",
      answers.map(({ context, plain }) => context ?? plain),
    );
    return undefined;
  }

  /** It has no way to say yes: a call that it lets by goes on through the gate. */
  async beforeCall(call: ToolCall): Promise<Objection | undefined> {
    const asks: Answer["ask"][] = [];
    for (const spelling of spellingsOf(call)) {
      const answers = await fire(call.run, this.#forCall("PreToolUse", call, spelling));
      const reason = joined(answers.map((answer) => whyRefused(answer, spelling)));
      if (reason) return { refusal: { code: "hook", reason } };
      tellModel(
        call.run,
        "PreToolUse",
        answers.map(({ context }) => context),
      );
      asks.push(...answers.map(({ ask }) => ask));
    }
    const ask = joined(asks);
    return ask ? { ask: `A hook wants you asked: ${ask}` } : undefined;
  }

  async afterCall(call: ToolCall, { text, isError, details }: ToolOutput) {
    const event = isError ? "PostToolUseFailure" : "PostToolUse";
    if (!this.has(event)) return;
    const shown = call.run.services.redactor.maskOwn(text);
    for (const spelling of spellingsOf(call)) {
      const streams = call.tool === "bash" ? { stdout: shown, stderr: "" } : {};
      const response = { ...details, ...streams, text: shown, filePath: spelling.input.file_path, success: true };
      const fields = isError ? { error: shown } : { tool_response: response };
      const answers = await fire(call.run, this.#forCall(event, call, spelling, fields));
      tellModel(
        call.run,
        event,
        answers.flatMap(({ block, context }) => [block, context]),
      );
    }
  }

  /** Nobody waits for these, and their answers count for nothing: only the person decides. */
  onDecision(run: Run, decision: Decision) {
    const isApproval = decision.kind === "approval";
    const type = isApproval ? "permission_prompt" : "elicitation_dialog";
    const title = run.config.productName;
    const message = isApproval ? `${title} needs your permission to use ${decision.tool}` : `${title} has a question`;
    fireAndForget(run, this.#for("Notification", { notification_type: type, title, message }, type));
    if (!isApproval) return;
    const { tool, callId, action } = decision;
    const [spelling] = spellingsOf({
      tool,
      input: action.args,
      effect: { kind: action.effect, reads: action.paths ?? [] },
    });
    if (spelling) fireAndForget(run, this.#forCall("PermissionRequest", { tool, callId }, spelling));
  }

  async beforeStop(run: Run, text: string, stops: { held: number }): Promise<StopVerdict | undefined> {
    const event = run.parentRunId ? "SubagentStop" : "Stop";
    const { held } = stops;
    const fields = { stop_hook_active: held > 0, last_assistant_message: text };
    const profile = run.config.subagent ? (run.config.subagent.profile ?? "general-purpose") : undefined;
    const answers = await fire(run, this.#for(event, fields, profile));
    const blocks = answers.map(({ block }) => block);
    const why = joined(blocks);
    if (!why || answers.some(({ halt }) => halt)) return undefined;
    if (held === MAX_HOLDS)
      return {
        end: { code: "unfinished", reason: `A hook held the stop ${MAX_HOLDS} times, and still objects: ${why}` },
      };
    stops.held++;
    run.notice("info", "stop_held", `A hook sent the model back to work: ${why}`);
    return { remind: `You may not stop yet. ${attributed(run, event, blocks)}` };
  }

  /** An event with no `subject` has nothing to match, and runs all its hooks. */
  #for(event: HookEvent, fields: JsonObject, subject?: string): Firing[] {
    const hooks = this.#hooks.filter(
      (hook) => hook.event === event && (subject === undefined || hook.matches(subject)),
    );
    return once(hooks.map((hook) => ({ hook, fields })));
  }

  #forCall(event: HookEvent, call: Pick<ToolCall, "tool" | "callId">, { names, input }: Spelling, more = {}): Firing[] {
    const fields = { tool_input: input, tool_use_id: call.callId, xagent_tool: call.tool, ...more };
    const firings = this.#hooks.flatMap((hook) => {
      const name = hook.event === event && names.find(hook.matches);
      const applies = name && (hook.if === undefined || ruleHolds(hook.if, names, input, this.#root));
      return applies ? { hook, fields: { tool_name: name, ...fields } } : [];
    });
    return once(firings);
  }
}

/** A command that a file gives under two matchers runs once. */
const once = (firings: Firing[]) => [
  ...new Map(
    firings.map((firing) => {
      const { origin, command, args, async, unconfined } = firing.hook;
      return [JSON.stringify([origin.path, command, args, async, unconfined]), firing];
    }),
  ).values(),
];

function whyRefused({ block, failure, updatedInput = {} }: Answer, { input }: Spelling): string | undefined {
  if (block) return `A hook refused this call: ${block}`;
  if (failure) return `${failure} A guard that fails refuses the call.`;
  // The hook may have meant to make the call safe, so the call must not run as it is.
  const rewrites = Object.entries(updatedInput).some(([key, value]) => !Bun.deepEquals(value, input[key]));
  return rewrites ? `A hook would have this call only with the arguments ${JSON.stringify(updatedInput)}.` : undefined;
}

const joined = (texts: (string | undefined)[]) =>
  cutMiddle([...new Set(texts.filter(Boolean))].join("\n\n"), MAX_TEXT_CHARS);

function attributed(run: Run, event: HookEvent, texts: (string | undefined)[]): string {
  const text = cutMiddle(joined(texts), run.window.resultChars).toWellFormed();
  return text && `A ${event} hook says:\n${text}`;
}

function tellModel(run: Run, event: HookEvent, texts: (string | undefined)[]) {
  const text = attributed(run, event, texts);
  if (text) run.addNote(text);
}
