// One switch or adapter of the fabric: its ports and their peers, and its label.
import { h, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card, facts, toolbar } from "../../kit/layout";
import * as state from "../../kit/state";
import { numberColumn, table, type Column } from "../../kit/table";
import { address, isAdmin, request, route } from "../api";
import { peek, reload } from "../data";
import { endText, fabricLink, nodeAnchor } from "../fabric/names";
import {
  endsOf,
  loadOf,
  withFabric,
  withNetwork,
  type Cable,
  type Network,
  type Vertex,
} from "../fabric/network";
import { findingsCard, loadColumns, WAIT } from "../fabric/tables";
import type { End, Finding } from "../fabric/types";
import { form, textField } from "../form";
import { empty, pageHead, type Page } from "../page";
import { rangeBar, rangeQuery } from "../range";

interface Port {
  number: number;
  cable?: Cable;
  peer?: End;
  sent?: format.Value;
  received?: format.Value;
}

function portsOf({ byId, load }: Network, vertex: Vertex): Port[] {
  return Array.from({ length: vertex.ports }, (_, i) => {
    const id = `${vertex.guid}:${i + 1}`;
    const cable = byId.get(id);
    if (!cable) return { number: i + 1 };
    const [a, b] = endsOf(cable);
    const rates = [load.forward[cable.position], load.backward[cable.position]];
    const [sent, received] = cable.id === id ? rates : rates.reverse();
    return { number: i + 1, cable, peer: cable.id === id ? b : a, sent, received };
  });
}

function portsCard(network: Network, vertex: Vertex): Child {
  const { load } = network;
  const columns: Column<Port>[] = [
    {
      label: "Port",
      value: (row) => row.number,
      cell: ({ cable, number }) =>
        cable ? fabricLink("fabric-link", { link: cable.id }, `Port ${number}`) : `Port ${number}`,
    },
    {
      label: "Peer",
      value: ({ peer }) => peer && endText(peer),
      cell: ({ peer }) =>
        peer ? [nodeAnchor(peer), ` port ${peer.port}`] : h("span.note", "No link"),
    },
    { label: "Speed", value: (row) => row.cable?.speed ?? "" },
    numberColumn("Sent", format.byteRate, (row) => row.sent),
    numberColumn("Received", format.byteRate, (row) => row.received),
    ...loadColumns<Port>(({ cable }) => cable && loadOf(load, cable)),
    numberColumn("Wait", format.rate, ({ cable }) => cable && load.wait[cable.position], WAIT),
    numberColumn(
      "New errors",
      format.exact,
      ({ cable }) => cable && load.errors[cable.position],
      "At both ends of the link.",
    ),
    {
      label: "Note",
      optional: true,
      value: ({ cable }) => (cable && load.notes[cable.position]) ?? "",
    },
  ];
  return card("Ports", table({ id: "ports", rows: portsOf(network, vertex), columns, limit: 256 }));
}

/** What has been typed and not saved, which outlasts the live page's next drawing. */
let draft: { guid: string; text: string } | undefined;

function labelForm(fabric: string, { guid, label }: Vertex): Child {
  const input = textField("Label (empty for none)", "label", {
    value: draft?.guid === guid ? draft.text : label,
    maxlength: 64,
    oninput: ({ target }: Event) => (draft = { guid, text: (target as HTMLInputElement).value }),
  });
  return form("Save the label", input, async (values) => {
    await request("PUT", address(route`fabric/labels/${guid}`, { fabric }), values);
    draft = undefined;
    await reload();
  });
}

function nodeView(fabric: string, network: Network): Child {
  const vertex = network.byGuid.get(state.get("guid") ?? "");
  if (!vertex)
    return [
      pageHead("Not found", null, rangeBar("Latest sweep")),
      empty("The fabric had no node with that GUID at this time."),
    ];
  const { guid } = vertex;
  const found = peek<{ findings: Finding[] }>("fabric/findings", { fabric, to: rangeQuery().to });
  const kind = vertex.kind === "switch" ? `Switch in tier ${vertex.tier}` : vertex.kind;
  return [
    pageHead(vertex.name, format.capitalised(kind), rangeBar("Latest sweep")),
    card(
      null,
      h(
        "div.card-head",
        facts([
          ["Description", vertex.description],
          ["Host", vertex.host],
          ["GUID", h("code", guid)],
          ["LID", vertex.lids.join(", ")],
          ["Map", toolbar(fabricLink("fabric", { nodes: guid }, "Show its links"))],
        ]),
        isAdmin() && labelForm(fabric, vertex),
      ),
    ),
    findingsCard(found?.findings.filter(({ a, b }) => a.guid === guid || b.guid === guid) ?? []),
    portsCard(network, vertex),
  ];
}

export default {
  id: "fabric-node",
  title: "Switch",
  under: "fabric",
  view: () =>
    withFabric(({ name }) => withNetwork(name, rangeQuery(), (network) => nodeView(name, network))),
} satisfies Page;
