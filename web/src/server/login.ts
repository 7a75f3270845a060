// Logging in and out. The server keeps the session in a cookie that scripts cannot read.
import { choice } from "../kit/controls";
import { h, type Child } from "../kit/dom";
import { card, note } from "../kit/layout";
import * as state from "../kit/state";
import { address, request, session, type User } from "./api";
import { forgetData, redraw } from "./data";
import { form, textField, type Values } from "./form";

function become(user: User | null): void {
  Object.assign(session, { user, expired: false });
  state.remember({ login: null, with: null });
  forgetData();
  redraw();
}

async function logIn(credentials: Values): Promise<void> {
  become(await request<User>("POST", address("login"), credentials));
}

/** Loads the page anew, so that nothing of this user's stays in it. */
export async function logOut(): Promise<void> {
  await request("POST", address("logout"), {});
  location.replace(location.pathname);
}

/** Asks the server whose browser this is. */
export async function findSession(): Promise<void> {
  const answer = await request<User | { user: null }>("GET", address("session"));
  session.user = answer.user == null ? null : answer;
}

export function loginView(): Child {
  document.title = "Log in · Sonde";
  const method = choice(
    "with",
    "With a",
    [
      ["password", "Password"],
      ["token", "Token"],
    ],
    redraw,
  );
  const secret = { type: "password", required: true };
  const fields =
    method.value === "token"
      ? textField("Token", "token", { ...secret, autocomplete: "off" })
      : [
          textField("User", "user", { required: true, autofocus: true, autocomplete: "username" }),
          textField("Password", "password", { ...secret, autocomplete: "current-password" }),
        ];
  const why = session.expired
    ? "Your session has ended."
    : state.get("login") === "expired" && "That link no longer logs in.";
  return h(
    "main.login",
    card(
      null,
      h("h1", "Log in"),
      why && h("p.banner.warning", why),
      method.element,
      form("Log in", fields, logIn),
      note("Or open the link that ", h("code", "sonde serve"), " printed when it started."),
    ),
  );
}
