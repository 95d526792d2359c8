/** What of a user's turn can be sent. */
import { type ImagePart, type Message, type Part, textPart } from "../../protocol/conversation.ts";

const IMAGE_LEFT_OUT = "[An image was left out here: this model could not take it.]";

const isBlank = (text: string) => !/\S/.test(text);

export const imagesOf = (message: Message): ImagePart[] =>
  message.role === "user"
    ? [...message.results.flatMap((result) => result.images), ...message.parts.filter((part) => part.type === "image")]
    : [];

export const dataUrl = ({ mediaType, data }: ImagePart) => `data:${mediaType};base64,${data}`;

/** Services refuse blank text. An image that cannot go is replaced by a note, so the model knows what it is missing. */
export function sendable(message: Message, maySend: (image: ImagePart) => boolean): Message {
  if (message.role === "assistant") return message;
  const results = message.results.map((result) => {
    const notes = result.images.filter((image) => !maySend(image)).map(() => IMAGE_LEFT_OUT);
    const text = [isBlank(result.text) ? "(no text)" : result.text, ...notes].join("\n");
    return { ...result, text, images: result.images.filter(maySend) };
  });
  const parts = message.parts.flatMap((part): Part[] => {
    if (part.type === "image") return [maySend(part) ? part : textPart(IMAGE_LEFT_OUT)];
    return isBlank(part.text) ? [] : [part];
  });
  return { ...message, results, parts: results.length + parts.length > 0 ? parts : [textPart("(no text)")] };
}
