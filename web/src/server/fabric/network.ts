// A topology with the load on its links, and how a page gets one.
import { max } from "d3-array";

import { h, type Child } from "../../kit/dom";
import { ratio, type Value } from "../../kit/format";
import * as state from "../../kit/state";
import type { Query } from "../api";
import { peek, withData } from "../data";
import { empty } from "../page";
import type { End, Fabric, FabricNode, Link, Load, Topology } from "./types";

export interface Vertex extends FabricNode {
  cables: Cable[];
}

export interface Cable extends Omit<Link, "a" | "b"> {
  id: string;
  position: number;
  a: Vertex;
  b: Vertex;
}

export interface Graph {
  vertices: Vertex[];
  cables: Cable[];
  byGuid: Map<string, Vertex>;

  /** By the id of either end. */
  byId: Map<string, Cable>;
}

export interface Network extends Graph {
  load: Load;
}

const graphs = new WeakMap<Topology, Graph>();

/** Stays on the page while the next topology is fetched, so that the map does not blink. */
let shown: Network | undefined;

function buildGraph(topology: Topology): Graph {
  const vertices = topology.nodes.map((node): Vertex => ({ ...node, cables: [] }));
  const byId = new Map<string, Cable>();
  const cables = topology.links.map((link, position) => {
    const [a, b] = [vertices[link.a], vertices[link.b]] as [Vertex, Vertex];
    const cable = { ...link, a, b, position, id: `${a.guid}:${link.a_port}` };
    for (const end of new Set([a, b])) end.cables.push(cable);
    byId.set(cable.id, cable).set(`${b.guid}:${link.b_port}`, cable);
    return cable;
  });
  return { vertices, cables, byId, byGuid: new Map(vertices.map((node) => [node.guid, node])) };
}

function graphOf(topology: Topology): Graph {
  const graph = graphs.get(topology) ?? buildGraph(topology);
  graphs.set(topology, graph);
  return graph;
}

/** `view` of the chosen fabric and of all that there are. */
export function withFabric(view: (fabric: Fabric, all: Fabric[]) => Child): Child {
  return withData<{ fabrics: Fabric[] }>("fabric", {}, ({ fabrics }) => {
    const chosen = fabrics.find(({ name }) => name === state.get("fabric")) ?? fabrics[0];
    if (chosen) return view(chosen, fabrics);
    return empty(
      "No fabric has reported.",
      "Run ",
      h("code", "sonde fabric watch --server URL"),
      " on a host that has an InfiniBand adapter.",
    );
  });
}

export function withNetwork(fabric: string, when: Query, view: (network: Network) => Child): Child {
  const withLoad = (load: Load): Child => {
    const query = { fabric: load.fabric, id: load.topology, labels: load.labels };
    const wanted = { live: false, exact: true };
    if (!peek("fabric/topology", query, wanted) && shown?.load.fabric === fabric)
      return view(shown);
    const withTopology = (topology: Topology): Child => {
      shown = { ...graphOf(topology), load };
      return view(shown);
    };
    return withData("fabric/topology", query, withTopology, wanted);
  };
  return withData("fabric/load", { fabric, ...when }, withLoad, { live: when.to == null });
}

export function peerOf(cable: Cable, vertex: Vertex): Vertex {
  return cable.a === vertex ? cable.b : cable.a;
}

export function endsOf({ a, a_port, b, b_port }: Cable): [End, End] {
  return [
    { guid: a.guid, name: a.name, port: a_port },
    { guid: b.guid, name: b.name, port: b_port },
  ];
}

/** Bytes a second in the busier direction. */
export function rateOf({ forward, backward }: Load, { position }: Cable): Value {
  return max([forward[position], backward[position]], (rate) => rate);
}

export function loadOf(load: Load, cable: Cable): Value {
  return ratio(rateOf(load, cable), cable.capacity);
}

/** By part of a name, description or host; by LID, in decimal or hex; or by part of a GUID. */
export function search({ vertices }: Graph, text: string): Vertex[] {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return [];
  const lid = Number(/^(?:lid\s*)?(\d+|0x[\da-f]{1,4})$/.exec(wanted)?.[1]);
  const digits = /^(?:0x)?([\da-f]{5,16})$/.exec(wanted.replaceAll(":", ""))?.[1];
  const byNumber = (node: Vertex): boolean =>
    node.lids.includes(lid) || (!!digits && node.guid.includes(digits));
  const byName = (node: Vertex): boolean =>
    [node.name, node.description, node.host].some((name) => name?.toLowerCase().includes(wanted));
  return [...new Set([...vertices.filter(byNumber), ...vertices.filter(byName)])];
}
