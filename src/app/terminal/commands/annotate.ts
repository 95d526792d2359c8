import type { Deed } from "../command.ts";

export const command: Deed = {
  async run(context, url) {
    const { sessionId } = context.session;
    const opened = await context.client.call("annotations.open", { sessionId, url: url || undefined });
    context.note(`Opened ${opened.url}. Click or drag there to make a note. /annotate:list sends them.`);
  },
};
