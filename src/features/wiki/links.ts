import type { Services } from "../../runtime/services.ts";
import { listNotes } from "./catalogue.ts";
import { linkResolver, outline } from "./markdown.ts";

export function linksOf(services: Services, path: string, text: string) {
  const notes = listNotes(services);
  const resolve = linkResolver(notes);
  const { title, links } = outline(path, text);
  const linking = notes.filter(
    (note) => note.path !== path && note.links.some((to) => resolve(note.path, to) === path),
  );
  return {
    title,
    links: links.map((target) => ({ target, path: resolve(path, target) })),
    backlinks: linking.map((note) => note.path),
  };
}
