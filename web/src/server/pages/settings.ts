// Tokens and one's password; for administrators, also the agents' interval and the users.
import { button } from "../../kit/controls";
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, note } from "../../kit/layout";
import * as state from "../../kit/state";
import { table, type Column } from "../../kit/table";
import { address, isAdmin, request, route, session, type Paged, type User } from "../api";
import { reload, withData } from "../data";
import { form, menuField, textField, type Values } from "../form";
import { pageHead, type Page } from "../page";
import { clockTime } from "../range";
import { popover } from "../widgets";

interface Token extends User {
  id: string;
  label: string;
  created: number;
  expires: format.Value;
}

const DAY = 86400;
const MOST_ROWS = 1000;
const AT_REST = { live: false };
const NEW_PASSWORD = { type: "password", minlength: 8, autocomplete: "new-password" };
const ROLES: [string, string][] = [
  ["user", "user: own jobs"],
  ["agent", "agent: sends for all"],
  ["admin", "admin: everything"],
];

/** What the last change did, for the card that made it. It lasts until the next step. */
let outcome: { card: string; message: Child } | null = null;
state.onChange(() => (outcome = null));

function outcomeIn(name: string): Child {
  return outcome?.card === name && h("div.banner", { role: "status" }, outcome.message);
}

async function done(name: string, message: Child): Promise<void> {
  outcome = { card: name, message };
  await reload();
}

/** A last column whose button asks first. */
function removal<Row>(
  action: string,
  name: string,
  describe: (row: Row) => { path: string; question: string; done: string },
): Column<Row> {
  const cell = (row: Row): Child => {
    const { path, question, done: message } = describe(row);
    const remove = (): void => {
      if (!confirm(question)) return;
      void request("DELETE", address(path)).then(
        () => done(name, message),
        (error: Error) => done(name, h("span.problem", error.message)),
      );
    };
    return button(action, remove, path);
  };
  return { label: "", cell };
}

function cutNote({ next, total }: Paged): Child {
  return next != null && note(`The first ${format.exact(MOST_ROWS)} of ${format.exact(total)}.`);
}

function intervalCard({ interval }: { interval: number | null }): HTMLElement {
  const save = async ({ interval: text = "" }: Values): Promise<void> => {
    await request("PUT", address("settings"), { interval: text ? Number(text) : null });
    await done("interval", "Saved. Each agent follows it from its next report on.");
  };
  const seconds = { type: "number", step: "any", min: 0, value: interval };
  return card(
    "Interval",
    h(
      "p",
      interval == null
        ? "Each agent chooses how often it samples."
        : `Agents sample every ${format.trimmed(format.duration)(interval)}.`,
    ),
    outcomeIn("interval"),
    isAdmin() && [
      form("Save", textField("Seconds between samples", "interval", seconds), save),
      note("Leave it empty to let each agent choose."),
    ],
  );
}

function usersCard(answer: Paged & { users: User[] }): HTMLElement {
  const save = async ({ name = "", role, secret }: Values): Promise<void> => {
    const change = { role: role || undefined, password: secret || undefined };
    await request("PUT", address(route`users/${name}`), change);
    await done("users", `Saved ${name}.`);
  };
  const remove = removal<User>("Remove", "users", ({ user }) => ({
    path: route`users/${user}`,
    question: `Remove ${user}, with their tokens and sessions? Their jobs stay.`,
    done: `Removed ${user}.`,
  }));
  return card(
    "Users",
    table<User>({
      id: "users",
      rows: answer.users,
      columns: [
        { label: "User", value: (row) => row.user },
        { label: "Role", value: (row) => row.role },
        remove,
      ],
    }),
    cutNote(answer),
    outcomeIn("users"),
    form(
      "Add or change",
      [
        textField("Login name", "name", { required: true, autocomplete: "off" }),
        menuField("Role", "role", [["", "as it is, or user"], ...ROLES]),
        textField("Password", "secret", NEW_PASSWORD),
      ],
      save,
    ),
    note("Use the name that their jobs run under. An empty password keeps the present one."),
  );
}

async function makeToken({ label, owner, role, days }: Values): Promise<void> {
  const seconds = days ? Number(days) * DAY : undefined;
  const wanted = { label, user: owner || undefined, role, seconds };
  const { token } = await request<{ token: string }>("POST", address("tokens"), wanted);
  await done("tokens", ["Copy this token now. It is not shown again.", h("code.secret", token)]);
}

function tokensCard(answer: Paged & { tokens: Token[] }): HTMLElement {
  const revoke = removal<Token>("Revoke", "tokens", ({ id, label }) => ({
    path: route`tokens/${id}`,
    question: `Revoke the token "${label || id}"? Whatever uses it is refused from then on.`,
    done: `Revoked "${label || id}".`,
  }));
  const time = (label: string, value: (row: Token) => format.Value): Column<Token> => ({
    label,
    value,
    format: (seconds) => (seconds == null ? "Never" : clockTime(seconds)),
  });
  return card(
    "Tokens",
    table<Token>({
      id: "tokens",
      rows: answer.tokens,
      columns: [
        { label: "Label", value: (row) => row.label },
        { label: "User", value: (row) => row.user },
        { label: "Role", value: (row) => row.role },
        time("Made (UTC)", (row) => row.created),
        time("Expires (UTC)", (row) => row.expires),
        revoke,
      ],
    }),
    cutNote(answer),
    outcomeIn("tokens"),
    form(
      "Make a token",
      [
        textField("Label", "label", { required: true, autocomplete: "off" }),
        isAdmin() && [
          textField("For user", "owner", { placeholder: session.user?.user, autocomplete: "off" }),
          menuField("Role", "role", ROLES),
        ],
        textField("Days valid", "days", { type: "number", min: 1, placeholder: "No limit" }),
      ],
      makeToken,
    ),
    note("For ", h("code", "sonde run --server"), ", agents, scripts and Prometheus."),
  );
}

function passwordForm(user: string, close: () => void): HTMLElement {
  const save = async (passwords: Values): Promise<void> => {
    await request("PUT", address(route`users/${user}`), passwords);
    close();
    await done("password", "Your password is changed.");
  };
  const present = { type: "password", autocomplete: "current-password" };
  return form(
    "Change it",
    [
      textField("Present password", "old_password", present),
      textField("New password", "password", { ...NEW_PASSWORD, required: true }),
    ],
    save,
  );
}

export default {
  id: "settings",
  title: "Settings",
  order: 900,
  view() {
    const { user = "", role = "" } = session.user ?? {};
    return [
      pageHead(
        "Settings",
        `You are ${user}, with the role ${role}`,
        popover("Change your password", (close) => passwordForm(user, close)),
      ),
      outcomeIn("password"),
      withData("settings", {}, intervalCard, AT_REST),
      isAdmin() && withData("users", { limit: MOST_ROWS }, usersCard, AT_REST),
      withData("tokens", { limit: MOST_ROWS }, tokensCard, AT_REST),
    ];
  },
} satisfies Page;
