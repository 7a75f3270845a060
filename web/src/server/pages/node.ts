// One node: its counters over time, and the jobs on it.
import { joined, type Child } from "../../kit/dom";
import * as format from "../../kit/format";
import { card } from "../../kit/layout";
import * as state from "../../kit/state";
import { route } from "../api";
import { counterCharts } from "../counter_charts";
import { withCounters } from "../counters";
import { peek } from "../data";
import { jobList } from "../job_list";
import { nodeState, type Node } from "../nodes";
import { empty, pageHead, pageLink, type Page } from "../page";
import { hasRange, rangeBar, USUAL_SECONDS } from "../range";

const USUAL_COUNTERS = [
  ...["node_cpu", "node_memory", "network_received", "network_sent"],
  ...["bytes", "io_bytes", "gpu"],
];

function subtitle(host: string): Child {
  const node = peek<{ nodes: Node[] }>("nodes", { host }, { exact: true })?.nodes[0];
  return joined(
    [
      node && nodeState(node),
      node?.cpus != null && format.counted(node.cpus, "CPU"),
      node?.memory_bytes != null && format.binaryBytes(node.memory_bytes),
      node?.seen != null && `last heard ${format.date(node.seen)}`,
      node && !node.service && "measured only while a job reports from it",
      pageLink("fabric", { nodes: host }, "On the fabric"),
    ],
    " · ",
  );
}

export default {
  id: "node",
  title: "Node",
  under: "nodes",
  view() {
    const host = state.get("host");
    if (!host) return empty("No node is chosen.", pageLink("nodes", {}, "See all nodes"));
    return [
      pageHead(host, subtitle(host), rangeBar()),
      withCounters((all) => [
        counterCharts({
          title: "Over time",
          path: route`nodes/${host}/series`,
          offered: all,
          usual: USUAL_COUNTERS,
        }),
        card(
          "Its jobs, with their figures on all nodes",
          jobList(all, { host, ...(!hasRange() && { from: -USUAL_SECONDS }) }),
        ),
      ]),
    ];
  },
} satisfies Page;
