/** Runs in the page's own world: where a dev build says that an element is written. */
import { findElement, parentOf } from "./selector.ts";

declare const job: { selector: string; source?: string };

interface Marked extends Element {
  __svelte_meta?: { loc?: { file: string; line: number } };
  __vueParentComponent?: { type?: { __file?: string } };
}

interface Fiber {
  _debugSource?: { fileName: string; lineNumber: number };
  _debugStack?: { stack?: string };
}

const at = (file: string | null | undefined, line?: string | number | null) =>
  file && (line ? `${file}:${line}` : file);

function fromAttributes(element: Element) {
  const read = (name: string) => element.getAttribute(`data-${name}`);
  return (
    read("v-inspector") ||
    read("insp-path") ||
    read("source-loc") ||
    (/\.\w+:\d/.test(read("source") ?? "") && read("source")) ||
    at(read("inspector-relative-path"), read("inspector-line")) ||
    at(read("astro-source-file"), read("astro-source-loc"))
  );
}

/** React 19 keeps only a stack, whose lines are those of the compiled module, so that gives the file alone. */
function fromReact(element: Element) {
  const fiber = Object.entries(element).find(([key]) => key.startsWith("__reactFiber$"))?.[1] as Fiber | undefined;
  const caller = fiber?._debugStack?.stack
    ?.split("\n")
    .find((line) => line.includes("://") && !line.includes("node_modules"));
  return (
    at(fiber?._debugSource?.fileName, fiber?._debugSource?.lineNumber) || /:\/\/[^/]*\/([^?:]+)/.exec(caller ?? "")?.[1]
  );
}

for (let element: Marked | null = findElement(job.selector); element && !job.source; element = parentOf(element)) {
  const svelte = element.__svelte_meta?.loc;
  job.source =
    fromAttributes(element) ||
    fromReact(element) ||
    at(svelte?.file, svelte?.line) ||
    element.__vueParentComponent?.type?.__file;
}
