// Forms that send a request, and show the server's refusal beside their button.
import { h, type Attributes, type Child } from "../kit/dom";
import { session } from "./api";
import { redraw } from "./data";

export type Values = Record<string, string | undefined>;

export function textField(label: string, name: string, attributes: Attributes = {}): HTMLElement {
  return h("label", label, h("input", { type: "text", name, "data-key": name, ...attributes }));
}

export function menuField(label: string, name: string, options: [string, string][]): HTMLElement {
  const menu = options.map(([value, text]) => h("option", { value }, text));
  return h("label", label, h("select", { name, "aria-label": label }, menu));
}

/** `submit` gets the fields by name. What it throws is shown, and what was typed stays. */
export function form(
  action: string,
  fields: Child,
  submit: (values: Values) => Promise<void>,
): HTMLFormElement {
  const problem = h("p.problem", { role: "alert" });
  let sending = false;
  const onsubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (sending) return;
    const { user } = session;
    sending = true;
    problem.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(element)) as Values);
    } catch (error) {
      problem.textContent = (error as Error).message;
      if (user && !session.user) redraw();
    }
    sending = false;
  };
  const send = h("button.primary", { "data-key": action }, action);
  const element = h("form.fields", { onsubmit, "aria-label": action }, fields, send, problem);
  return element;
}
