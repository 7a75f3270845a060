// Links, buttons and choices whose state is in the URL.
import { h, type Child } from "./dom";
import * as state from "./state";

/** A link to the state with these changes, as it is when the link is followed. */
export function link(changes: state.Changes, ...children: Child[]): HTMLAnchorElement {
  const refresh = (): void => anchor.setAttribute("href", state.href(changes));
  const anchor = h("a", { onclick: refresh, onpointerdown: refresh }, children);
  refresh();
  return anchor;
}

export function button(label: string, onclick: () => void, key = label): HTMLButtonElement {
  return h("button", { type: "button", "data-key": key, onclick }, label);
}

export interface Choice<T extends string> {
  element: HTMLElement;
  value: T;
}

const MOST_BUTTONS = 3;

/** One of `options` (value and label), kept under `key`. The first is the default. */
export function choice<T extends string>(
  key: string,
  label: string,
  options: [T, string][],
  changed: () => void,
  mostButtons = MOST_BUTTONS,
): Choice<T> {
  const fallback = options[0]?.[0] as T;
  const value = options.find(([option]) => option === state.get(key))?.[0] ?? fallback;
  const choose = (option: T): void => {
    result.value = option;
    state.remember({ [key]: option === fallback ? null : option });
    changed();
  };
  const radios = (): HTMLElement =>
    h(
      "span.segments",
      { role: "radiogroup", "aria-label": label },
      options.map(([option, text]) =>
        h(
          "label",
          h("input", {
            type: "radio",
            name: key,
            checked: option === value,
            onchange: () => choose(option),
          }),
          h("span", text),
        ),
      ),
    );
  const menu = (): HTMLElement =>
    h(
      "select",
      {
        "aria-label": label,
        onchange: (event: Event) => choose((event.target as HTMLSelectElement).value as T),
      },
      options.map(([option, text]) =>
        h("option", { value: option, selected: option === value }, text),
      ),
    );
  const element = h(
    "span.control",
    h("span.label", label),
    options.length > mostButtons ? menu() : radios(),
  );
  const result = { element, value };
  return result;
}

/** A field that calls `submit` with its text on Enter. */
export function field(label: string, value: string, submit: (text: string) => void): HTMLElement {
  const input = h("input", {
    type: "text",
    value,
    "data-key": label,
    onkeydown: (event: KeyboardEvent) => {
      if (event.key === "Enter") submit(input.value.trim());
    },
  });
  return h("label.control", h("span.label", label), input);
}
