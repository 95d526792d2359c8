/** Makes and arranges elements, and keeps them in view. */
export type Child = Node | string | false | null | undefined;

/** Makes an element. A string is always a text node: no text on this page can become an element. */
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

/**
 * Makes the children look like `nodes`, but keeps each element that differs only in what it holds, so that it stays
 * where it was scrolled to. It is not for elements that have listeners.
 */
export function patch(parent: Node, nodes: Node[]) {
  for (const [position, node] of nodes.entries()) {
    const old = parent.childNodes[position];
    if (old === node) continue;
    if (!old) parent.appendChild(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, [...node.childNodes]);
    else old.replaceWith(node);
  }
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
}

/** Longer than the pause in a double tap. */
const GUARD_MS = 400;

/** Disables a control that has just appeared or changed, so that a tap meant for what was there cannot press it. */
export function guard(control: HTMLButtonElement | HTMLFieldSetElement) {
  control.disabled = true;
  setTimeout(() => {
    control.disabled = false;
  }, GUARD_MS);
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
