/** Files and images that come with a message. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fromHarness } from "../agent/prompt/notes.ts";
import { messageOf } from "../lib/errors.ts";
import { openReal } from "../lib/files/read.ts";
import { describeBinary, isBinary } from "../lib/media/content.ts";
import { isImage, prepareImage } from "../lib/media/image.ts";
import { readAtMost } from "../lib/network.ts";
import { expandTilde, realPath } from "../lib/paths.ts";
import { type Attachment, MAX_ATTACHMENT_BYTES } from "../protocol/content.ts";
import { type Part, textPart } from "../protocol/conversation.ts";
import { XagentError } from "../protocol/errors.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import { isHidden } from "../sandbox/boundary/hidden.ts";
import type { ProjectContext } from "./project.ts";
import { learnSecrets } from "./secrets.ts";

/** How a shell hands over `<(command)`. Descriptors 0 to 2 may be carrying a protocol. */
const INHERITED_DESCRIPTOR = /^\/(?:dev|proc\/self)\/fd\/([3-9]|[1-9]\d{1,5})$/;

const MAX_TOTAL_CHARS = 64_000_000;

/** Throws `invalid_request`, naming the attachment, when one cannot be used. */
export async function readAttachments(
  project: ProjectContext,
  attachments: Attachment[],
  config: RunConfig,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [index, attachment] of attachments.entries()) {
    const name = "path" in attachment ? attachment.path : attachment.name || `attachment ${index + 1}`;
    try {
      parts.push(...(await partsOf(attachment, name, config)));
      if (
        parts.reduce((chars, part) => chars + (part.type === "text" ? part.text : part.data).length, 0) >
        MAX_TOTAL_CHARS
      )
        throw new Error(`with ${name}, the attachments are over ${MAX_TOTAL_CHARS / 1e6} MB in all. Attach fewer.`);
    } catch (error) {
      throw new XagentError("invalid_request", `Cannot attach: ${messageOf(error)}`);
    }
  }
  const paths = attachments.flatMap((one) =>
    "path" in one ? resolve(config.workingDirectory, expandTilde(one.path)) : [],
  );
  await learnSecrets(project, paths);
  return parts.map((part) => (part.type === "text" ? textPart(project.services.redactor.maskOwn(part.text)) : part));
}

async function partsOf(attachment: Attachment, name: string, config: RunConfig): Promise<Part[]> {
  if ("text" in attachment) return [tagged(name, attachment.text)];
  const bytes = "path" in attachment ? await load(attachment.path, config) : Buffer.from(attachment.data, "base64");
  if (!isBinary(bytes)) return [tagged(name, new TextDecoder().decode(bytes))];
  if (!(await isImage(bytes))) {
    throw new Error(`${name} is ${describeBinary(bytes, bytes.length)}. Only text and images can be attached.`);
  }
  const { part, description } = await prepareImage(bytes, name);
  return [tagged(name, `[${description}]`), part];
}

/** A command that the person ran, as their turn. Its output is no more theirs than an attached file is. */
export const commandParts = (command: string, scope: string, output: string): Part[] => [
  textPart(`!${command}`),
  textPart(fromHarness(`The person ran that command themselves, with scope "${scope}". It asks nothing of you.`)),
  tagged("output", output),
];

/** The text can neither close its own tag nor speak as the harness. */
function tagged(name: string, text: string): Part {
  const inert = text.replace(/<(?=\/?(?:attachment|harness)\b)/gi, "&lt;");
  return textPart(`<attachment name="${Bun.escapeHTML(name)}">\n${inert}\n</attachment>`);
}

async function load(given: string, config: RunConfig): Promise<Buffer> {
  const descriptor = INHERITED_DESCRIPTOR.exec(given)?.[1];
  if (descriptor && statSync(given, { throwIfNoEntry: false })?.isFIFO()) return drain(Number(descriptor), given);
  if (given === "/dev/stdin") throw new Error("/dev/stdin is a special file. Use `--attach -` for stdin.");

  const path = realPath(given, config.workingDirectory);
  if (isHidden(config.sandbox, path)) throw new Error(`${path} is a hidden path, which is never sent to a model.`);
  using file = openReal(path);
  if (file.stats.size > MAX_ATTACHMENT_BYTES) throw tooLarge(given);
  // A file under /proc has content but no size.
  const bytes = file.readAt(0, Number(file.stats.size) || MAX_ATTACHMENT_BYTES + 1);
  if (bytes.length > MAX_ATTACHMENT_BYTES) throw tooLarge(given);
  return bytes;
}

async function drain(descriptor: number, name: string): Promise<Buffer> {
  const bytes = await readAtMost(Bun.file(descriptor).stream(), MAX_ATTACHMENT_BYTES);
  if (!bytes) throw tooLarge(name);
  return bytes;
}

const tooLarge = (name: string) =>
  new Error(`${name} is over ${MAX_ATTACHMENT_BYTES / 1e6} MB. Name it in the prompt, so that it is read in parts.`);
