/** An approval as the editor's permission request. The request is only one of the places that can answer it. */

import type { PermissionOption, ToolCallContent } from "@agentclientprotocol/sdk";
import { messageOf } from "../../lib/errors.ts";
import { type Action, type Answer, type Decision, SANDBOXED_WORK } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import { rememberChoices, sandboxNote, warningsOf } from "../../ui/approval-words.ts";
import { codeBlock, showDiff } from "./content.ts";
import type { Panel } from "./panel.ts";
import { changeTitle, toolCallOf, type Updates } from "./updates.ts";

const ALLOW: Button = { optionId: "allow", kind: "allow_once", name: "Allow once", answer: { allow: true } };
const REJECT: Button = { optionId: "reject", kind: "reject_once", name: "Reject", answer: { allow: false } };

type Button = PermissionOption & { answer: Answer };

function buttonsOf(decision: Decision<"approval">): Button[] {
  // The narrowest is first, for an editor that has one key for the first button of each kind.
  const isWidest = ({ remember }: Pick<Answer, "remember">) => Number(remember === SANDBOXED_WORK);
  const choices = rememberChoices(decision).toSorted((a, b) => isWidest(a) - isWidest(b));
  const remembering = choices.map(
    ({ remember, label }): Button => ({
      optionId: `allow_${remember}`,
      kind: "allow_always",
      name: label,
      answer: { allow: true, remember },
    }),
  );
  return [ALLOW, ...remembering, REJECT];
}

export class EditorApprovals {
  readonly #asking = new Map<string, AbortController>();
  /** They stand when a turn is cancelled, as the job does. */
  readonly #ofJobs = new WeakSet<AbortController>();

  constructor(
    private readonly client: Client,
    private readonly panel: Panel,
  ) {}

  /** Anything but a press of an offered button is a denial. */
  async ask(decision: Decision<"approval">, { cwd, displays }: Updates) {
    const { decisionId, callId, tool, action, waiting } = decision;
    const withdrawn = new AbortController();
    this.#asking.set(decisionId, withdrawn);
    if (waiting === "job") this.#ofJobs.add(withdrawn);
    const buttons = buttonsOf(decision);
    // The call that started a job is over, and must not be shown as pending again.
    const toolCallId = waiting === "job" ? decisionId : callId;
    const call = toolCallOf(toolCallId, { tool, args: action.args, display: displays.get(callId) }, cwd);
    const request = {
      toolCall: {
        ...call,
        title: action.diff ? changeTitle(tool, action.paths ?? [], cwd) : call.title,
        status: "pending" as const,
        locations: action.paths?.map((path) => ({ path })),
        content: showAction(action, cwd),
      },
      options: buttons.map(({ optionId, kind, name }) => ({ optionId, kind, name })),
    };
    const pressed = await this.panel.askPermission(request, withdrawn.signal).catch(() => undefined);
    this.#asking.delete(decisionId);
    if (withdrawn.signal.aborted) return;

    const answer = buttons.find(({ optionId }) => optionId === pressed)?.answer ?? { allow: false };
    try {
      await this.client.call("decisions.answer", { decisionId, ...answer });
    } catch (error) {
      const cameLate = error instanceof XagentError && error.code === "already_decided";
      const text = cameLate ? "That request had already been settled elsewhere." : messageOf(error);
      await this.panel.tell("warning", text);
    }
  }

  withdraw(decisionId: string) {
    this.#asking.get(decisionId)?.abort();
  }

  withdrawAll() {
    for (const asking of this.#asking.values()) if (!this.#ofJobs.has(asking)) asking.abort();
  }
}

/** All that a yes would let happen, with nothing shortened. */
function showAction(action: Action, cwd: string) {
  const { command, diff, paths = [], args } = action;
  const content: ToolCallContent[] = warningsOf(action).map((warning) => codeBlock(warning));
  if (command !== undefined) content.push(codeBlock(command, "sh"));
  const note = sandboxNote(action);
  if (note) content.push({ type: "content", content: { type: "text", text: note } });
  if (diff) content.push(...showDiff(diff, paths, cwd).content);
  if (command === undefined && !diff) content.push(codeBlock(JSON.stringify(args, null, 2), "json"));
  return content;
}
