/** Elicitation: a server's form, or a page that it wants opened, shown to the person as questions. */
import type { ElicitRequestFormParams, ElicitRequestParams, ElicitResult } from "@modelcontextprotocol/client";
import { schemaChecker } from "../../lib/json-schema.ts";
import { cutEnd, exactly } from "../../lib/text.ts";
import type { Answer } from "../../protocol/decisions.ts";
import type { Question } from "../../protocol/questions.ts";
import type { Run } from "../../runtime/feature.ts";

// What one decision can hold, from protocol/questions.ts. The parts of a question's text add up to less than its limit.
const QUESTIONS_AT_ONCE = 4;
const MAX_CHOICES = 6;
const MAX_LABEL_CHARS = 150;
const MAX_MESSAGE_CHARS = 1_200;
const MAX_DETAIL_CHARS = 500;
const MAX_OPTIONS_CHARS = 1_200;
const MAX_URL_CHARS = 2_000;
const MAX_FIELDS = 50;

const DECLINE = "Decline";

type Form = ElicitRequestFormParams["requestedSchema"];
type Value = NonNullable<ElicitResult["content"]>[string];
type Reply = NonNullable<Answer["answers"]>[number];
type Ask = (questions: Question[]) => Promise<Reply[] | undefined>;

/** Answers what a server asks during one call. */
export class Elicitation {
  /** For the model: why the person was not asked. */
  readonly notes = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();
  #isDismissed = false;

  constructor(
    private readonly server: string,
    private readonly run: Run,
    private readonly callId: string,
  ) {}

  /** One request at a time, or the pages of two forms would be mixed. */
  answer(request: ElicitRequestParams, withdrawn: AbortSignal): Promise<ElicitResult> {
    const result = this.#queue.then(() => this.#answer(request, withdrawn));
    this.#queue = result.catch(() => {});
    return result;
  }

  decline({ message }: ElicitRequestParams, why: string): ElicitResult {
    const asked = JSON.stringify(cutEnd(message, MAX_DETAIL_CHARS));
    if (this.notes.size < QUESTIONS_AT_ONCE)
      this.notes.add(`[${this.server} asked the person ${asked}. That was declined, because ${why}.]`);
    return { action: "decline" };
  }

  async #answer(request: ElicitRequestParams, withdrawn: AbortSignal): Promise<ElicitResult> {
    const { run, callId } = this;
    if (!run.config.questions) return this.decline(request, "nobody can be asked in this run");
    // Otherwise a server could keep asking until the person gives in.
    if (this.#isDismissed) return { action: "cancel" };
    const ask: Ask = async (questions) => {
      withdrawn.throwIfAborted();
      const { answers } = await run.approvals.ask({ kind: "question", callId, questions }, withdrawn);
      this.#isDismissed = !answers;
      return answers;
    };
    const heading = `The MCP server ${oneLine(this.server)} asks: ${shown(request.message, MAX_MESSAGE_CHARS)}`;

    if (request.mode === "url") {
      const url = URL.parse(request.url);
      if (!url || !/^https?:$/.test(url.protocol) || url.href.length > MAX_URL_CHARS)
        return this.decline(request, `its address is not a web page of up to ${MAX_URL_CHARS} characters`);
      const question = `${heading}\n\nIf you trust ${cutEnd(url.host, 260)}, open this page in your browser:\n${url.href}`;
      return confirm(ask, question, { label: "Done", description: "I have finished on that page." });
    }
    const fields = fieldsOf(request.requestedSchema);
    if (fields.length > MAX_FIELDS) return this.decline(request, `its form has over ${MAX_FIELDS} fields`);
    return fields.length === 0 ? confirm(ask, heading, { label: "Accept" }) : fillIn(ask, heading, fields);
  }
}

const shown = (text: string, chars: number) => cutEnd(exactly(text.slice(0, chars * 2)), chars);
const oneLine = (text: string) => shown(text.replace(/\s+/g, " ").trim(), MAX_LABEL_CHARS) || "(blank)";

async function confirm(ask: Ask, question: string, yes: Question["choices"][number]): Promise<ElicitResult> {
  const [reply] = (await ask([{ label: "MCP server", question, choices: [yes, { label: DECLINE }] }])) ?? [];
  if (!reply) return { action: "cancel" };
  return { action: reply.choices.includes(yes.label) ? "accept" : "decline" };
}

/** A field whose answer does not fit is asked again, with the reason. */
async function fillIn(ask: Ask, heading: string, fields: Field[]): Promise<ElicitResult> {
  const content = new Map<string, Value>();
  const waiting = fields.map((field) => ({ field, problem: "" }));
  while (waiting.length > 0) {
    const page = waiting.splice(0, QUESTIONS_AT_ONCE);
    const replies = await ask(page.map(({ field, problem }) => questionOf(field, heading, problem)));
    if (!replies) return { action: "cancel" };
    if (replies.some(({ choices }) => choices.includes(DECLINE))) return { action: "decline" };
    const again = page.flatMap(({ field }, at) => {
      const value = valueFrom(field, replies[at] ?? { choices: [] });
      const problem = problemOf(field, value);
      if (!problem && value !== undefined) content.set(field.name, value);
      return problem ? { field, problem } : [];
    });
    waiting.unshift(...again);
  }
  return { action: "accept", content: Object.fromEntries(content) };
}

interface Option {
  label: string;
  value: Value;
}

interface Field {
  name: string;
  schema: Form["properties"][string];
  isRequired: boolean;
  /** Empty for text and numbers. */
  options: Option[];
}

const KEEP = "Keep the default";
const SKIP = "Leave empty";
const IN_NOTE = "Answer in the note";

const fieldsOf = ({ properties, required = [] }: Form): Field[] =>
  Object.entries(properties).map(([name, schema]) => {
    // A label identifies its choice, so no two may be the same.
    const labels = new Set([DECLINE, KEEP, SKIP, IN_NOTE]);
    const options = optionsOf(schema).map(({ label: title, value }, at) => {
      let label = oneLine(title);
      while (labels.has(label)) label += ` (${at + 1})`;
      labels.add(label);
      return { label, value };
    });
    return { name, schema, isRequired: required.includes(name), options };
  });

function optionsOf(schema: Field["schema"]): Option[] {
  if (schema.type === "boolean") return [true, false].map((value) => ({ label: value ? "Yes" : "No", value }));
  const one = schema.type === "array" ? schema.items : schema;
  const names: string[] = "enumNames" in one && Array.isArray(one.enumNames) ? one.enumNames : [];
  if ("enum" in one) return one.enum.map((value, at) => ({ label: names[at] ?? value, value }));
  const titled = "oneOf" in one ? one.oneOf : "anyOf" in one ? one.anyOf : [];
  return titled.map((option) => ({ label: option.title, value: option.const }));
}

/** The first choice is the one that Enter takes: the default, if there is one. Text is typed in the note. */
function questionOf({ name, schema, isRequired, options }: Field, heading: string, problem: string): Question {
  const label = oneLine(schema.title ?? name);
  const multi = schema.type === "array";
  const defaults = [schema.default ?? []]
    .flat()
    .map((value) => options.find((option) => option.value === value)?.label ?? String(value));
  const keep = schema.default !== undefined && {
    label: KEEP,
    description: shown(defaults.join(", "), MAX_DETAIL_CHARS),
  };
  const skip = !keep && !isRequired && { label: SKIP };
  const labels = options.map(({ label }) => label);
  const listed = [multi && keep, ...labels.map((label) => ({ label })), skip]
    .filter((choice) => choice !== false)
    .sort((a, b) => (multi ? 0 : Number(defaults.includes(b.label)) - Number(defaults.includes(a.label))));
  const areListed = options.length > 0 && listed.length <= MAX_CHOICES;
  const choices = [...(areListed ? listed : [keep || skip || { label: IN_NOTE }]), { label: DECLINE }];

  const among = `${multi ? "any, with commas between," : "one"} of these in the note: ${labels.join(", ")}`;
  const lines = [
    `${heading}\n`,
    [label, schema.description && shown(schema.description, MAX_DETAIL_CHARS)].filter(Boolean).join(": "),
    !areListed && (options.length > 0 ? cutEnd(`Type ${among}`, MAX_OPTIONS_CHARS) : "Type your answer in the note."),
    problem && `That answer does not fit. ${shown(problem, MAX_DETAIL_CHARS)}`,
  ];
  // Where there is no room for "Decline", the person can still dismiss the question.
  return { label, question: lines.filter(Boolean).join("\n"), multi, choices: choices.slice(0, MAX_CHOICES) };
}

/** A chosen option counts first, then the note, then the default. */
function valueFrom({ schema, options }: Field, { choices, note = "" }: Reply): Value | undefined {
  const chosen = options.filter(({ label }) => choices.includes(label)).map(({ value }) => value);
  const typed = note.trim();
  const named = (word: string) =>
    options.find(({ label }) => label.toLowerCase() === word.toLowerCase())?.value ?? word;
  if (schema.type === "array") {
    const kept = choices.includes(KEEP) && !typed ? schema.default : undefined;
    const words = chosen.length > 0 ? [] : typed.split(/\s*,\s*/).filter(Boolean);
    const values = new Set([...(kept ?? []), ...chosen, ...words.map(named)].map(String));
    return values.size > 0 || kept ? [...values] : undefined;
  }
  if (chosen.length > 0 || !typed) return chosen[0] ?? (choices.includes(KEEP) ? schema.default : undefined);
  const isNumber = (schema.type === "number" || schema.type === "integer") && Number.isFinite(Number(typed));
  return isNumber ? Number(typed) : named(typed);
}

function problemOf({ schema, isRequired }: Field, value: Value | undefined): string | undefined {
  if (value === undefined) return isRequired ? "The server needs an answer here." : undefined;
  return schemaChecker(schema)(value)[0]?.replace(/^#\S*: /, "");
}
