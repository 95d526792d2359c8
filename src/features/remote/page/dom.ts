/** Makes and arranges elements, and keeps them in view. */
export type Child = Node | string | false | null | undefined;

/** Makes an element. A string is always a text node: nothing on this page is ever parsed as markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> | string = {},
  ...children: Child[]
) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]) {
  element.replaceChildren(...children.filter((child): child is Node | string => !!child));
}

export const button = (className: string, text: string, onclick: () => void) =>
  h("button", { type: "button", className, onclick }, text);

/** Makes `nodes` the children, and leaves alone those already in place, with their scroll, focus and selection. */
export function arrange(parent: Element, nodes: Node[]) {
  const wanted = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Safari lays the keyboard over the page instead of shrinking it, so the page follows what is really visible. */
export function fitAboveKeyboard() {
  const viewport = visualViewport;
  if (!viewport) return;
  const fit = () => {
    const isZoomed = viewport.scale > 1.01;
    document.body.style.height = isZoomed ? "" : `${viewport.height}px`;
    document.body.style.top = isZoomed ? "" : `${viewport.offsetTop}px`;
  };
  viewport.addEventListener("resize", fit);
  viewport.addEventListener("scroll", fit);
}

/** Keeps the end in view as things grow or the keyboard opens, unless the person has scrolled away from it. */
export function stickToEnd(scroller: HTMLElement, content: HTMLElement, onChange: (isAtEnd: boolean) => void) {
  let sticks = true;
  let lastTop = 0;
  const jump = () => {
    sticks = true;
    scroller.scrollTop = scroller.scrollHeight;
  };
  scroller.addEventListener("scroll", () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < 24) sticks = true;
    else if (scrollTop < lastTop) sticks = false;
    lastTop = scrollTop;
    onChange(sticks);
  });
  const observer = new ResizeObserver(() => sticks && jump());
  observer.observe(scroller);
  observer.observe(content);
  return jump;
}
