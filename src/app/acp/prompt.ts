/** An editor's prompt as a request with attachments. */
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";

export function readPrompt(blocks: ContentBlock[]): { prompt: string; attachments: Attachment[] } {
  const pieces = blocks.map(readBlock);
  const spoken = pieces.map(({ text }) => text).filter((text) => text !== "");
  // Editors cut a sentence in two at a mention, so the blocks are kept apart only where they would run together.
  const touches = (text: string, before = " ") => /\S\S/.test(before.slice(-1) + text.charAt(0));
  return {
    prompt: spoken.map((text, index) => (touches(text, spoken[index - 1]) ? ` ${text}` : text)).join(""),
    attachments: pieces.flatMap(({ attachment }) => attachment ?? []),
  };
}

/** What is attached is also named in the text, in the place where the person put it. */
function readBlock(block: ContentBlock): { text: string; attachment?: Attachment } {
  switch (block.type) {
    case "text":
      return { text: block.text };
    // Only named: the model reads it if it needs to, through the gate.
    case "resource_link":
      return { text: nameOf(block.uri) };
    case "resource": {
      const { resource } = block;
      const name = nameOf(resource.uri);
      const content = "text" in resource ? { text: resource.text } : { data: resource.blob };
      return { text: name, attachment: { name, ...content } };
    }
    case "image":
      return { text: "[image]", attachment: { name: "image", mediaType: block.mimeType, data: block.data } };
    case "audio":
      throw new XagentError("invalid_params", "Audio is not supported. Send text, files or images.");
  }
}

/** A local file goes by its path, which is what the tools take. A fragment names the lines of a selection. */
function nameOf(uri: string): string {
  try {
    const url = new URL(uri);
    return Bun.fileURLToPath(url) + url.hash;
  } catch {
    return uri;
  }
}
