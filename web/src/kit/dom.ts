// Builds elements. Strings always become text nodes, so no name can turn into markup.

export type Child = Node | string | number | null | undefined | false | readonly Child[];

/** A function under "onNAME" listens for that event. False and null leave an attribute out. */
export type Attributes = Record<
  string,
  string | number | boolean | null | undefined | ((event: never) => void)
>;

function append(parent: ParentNode, child: Child): void {
  if (child == null || child === false) return;
  if (child instanceof Node) parent.append(child);
  else if (typeof child === "object") for (const item of child) append(parent, item);
  else parent.append(String(child));
}

function isAttributes(value: Attributes | Child): value is Attributes {
  return value != null && Object.getPrototypeOf(value) === Object.prototype;
}

function build<E extends Element>(element: E, classes: string[], parts: (Attributes | Child)[]): E {
  if (classes.length) element.classList.add(...classes);
  parts.forEach((part, position) => {
    if (position > 0 || !isAttributes(part)) return append(element, part as Child);
    for (const [name, value] of Object.entries(part)) {
      if (typeof value === "function")
        element.addEventListener(name.slice("on".length), value as EventListener);
      else if (name === "class")
        element.classList.add(
          ...String(value || "")
            .split(" ")
            .filter(Boolean),
        );
      else if (value != null && value !== false)
        element.setAttribute(name, value === true ? "" : String(value));
    }
  });
  return element;
}

type Tag = keyof HTMLElementTagNameMap;

/** h("a.button.wide", { href }, "text", child). For sizes and colours, see `styled`. */
export function h<T extends Tag>(
  selector: T | `${T}.${string}`,
  ...parts: [(Attributes | Child)?, ...Child[]]
): HTMLElementTagNameMap[T] {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag as T), classes, parts);
}

/** The same for SVG. */
export function svg(selector: string, ...parts: [(Attributes | Child)?, ...Child[]]): SVGElement {
  const [tag = "", ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** Sets styles through the object model, which a content security policy allows. */
export function styled<E extends HTMLElement | SVGElement>(
  element: E,
  styles: Record<string, string>,
): E {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/** Replaces the content of `parent`. Focus stays on the control with the same `data-key`. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const key = focused?.getAttribute("data-key");
  parent.replaceChildren();
  append(parent, children);
  if (key)
    parent
      .querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)
      ?.focus({ preventScroll: true });
}

/** The children with `separator` between them. */
export function joined(children: Child[], separator: string): Child[] {
  return children
    .filter((child) => child != null && child !== false && child !== "")
    .flatMap((child, i) => (i ? [separator, child] : [child]));
}
