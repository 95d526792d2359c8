/** A server's content, as the model can take it: text, and pictures. */
import type { ContentBlock } from "@modelcontextprotocol/client";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { prepareImage } from "../../lib/media/image.ts";
import type { ImagePart } from "../../protocol/conversation.ts";

const MAX_IMAGES = 8;

export async function outputOf(blocks: ContentBlock[], structured?: unknown): Promise<ToolOutput> {
  const images: ImagePart[] = [];
  let pictures = 0;

  async function binary(data: string, type = "unknown type"): Promise<string> {
    const bytes = Buffer.from(data, "base64");
    if (/^text\/|^application\/(json|xml)/.test(type)) return new TextDecoder().decode(bytes);
    if (!type.startsWith("image/")) return `[${bytes.length} bytes of ${type}, which cannot be shown]`;
    if (++pictures > MAX_IMAGES) return `[A picture is left out: a result shows at most ${MAX_IMAGES}.]`;
    try {
      const { part, description } = await prepareImage(bytes, "A picture");
      images.push(part);
      return `[${description}]`;
    } catch (error) {
      return `[${messageOf(error)}]`;
    }
  }

  function textOf(block: ContentBlock): string | Promise<string> {
    switch (block.type) {
      case "text":
        return block.text;
      case "image":
      case "audio":
        return binary(block.data, block.mimeType);
      case "resource_link":
        return `[The resource ${block.uri}: ${block.description ?? block.name}]`;
      case "resource":
        return "text" in block.resource ? block.resource.text : binary(block.resource.blob, block.resource.mimeType);
    }
  }

  const texts: string[] = [];
  for (const block of blocks) texts.push(await textOf(block));
  // A server that sends both is meant to say the same in each.
  if (structured !== undefined && !blocks.some(({ type }) => type === "text")) texts.push(JSON.stringify(structured));
  return { text: texts.join("\n"), images };
}
