// One node or one rank: its own figures, and what each section adds about it.
import { field, link } from "../kit/controls";
import { h, joined, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, columns, facts, note, toolbar } from "../kit/layout";
import * as state from "../kit/state";
import { term } from "../kit/tooltip";
import { nodeLink, nodeState, rankState, spreadText } from "./parts";
import type { Section } from "./section";
import { meanParts, timeParts, timeSplit } from "./summary";
import { TERMS } from "./terms";
import type { NodeRow, RankRow, Report } from "./types";

type Frame = (section: Section, content: () => Child) => Child;

/** Goes to a rank by its number, or to a node by its name. */
export function goToField(): HTMLElement {
  return field("Go to rank or node", "", (text) => {
    if (text) state.go(/^\d+$/.test(text) ? rankState(Number(text)) : nodeState(text));
  });
}

function trail(...steps: Child[]): HTMLElement {
  return toolbar(
    h(
      "nav",
      { "aria-label": "Drill-down" },
      joined([link({ node: null, rank: null }, "Job"), ...steps], "  ›  "),
    ),
    goToField(),
  );
}

function ifMeasured(value: format.Value, write: format.Format): string | null {
  return value == null ? null : write(value);
}

function rankCards(report: Report, rank: RankRow): Child {
  const longest = report.time?.elapsed.max;
  return columns(
    card(
      `Time of rank ${rank.rank}`,
      timeSplit(timeParts(rank.computation_seconds, rank.mpi_seconds, rank.sync_seconds), longest),
      report.time &&
        report.ranks > 1 && [
          h("h3", "The average rank"),
          timeSplit(meanParts(report.time), longest),
        ],
    ),
    card(
      "Process",
      facts([
        ["Node", nodeLink(rank.host)],
        ["State", rank.state],
        ["Process id", rank.pid],
        ["Bound to CPUs", rank.cpus],
        ["Threads", rank.threads],
        [
          term("Peak memory", TERMS.memory),
          ifMeasured(rank.peak_resident_bytes, format.binaryBytes),
        ],
        [
          "CPU time",
          rank.user_seconds != null &&
            `${format.seconds(rank.user_seconds)} user, ${format.seconds(rank.system_seconds)} system`,
        ],
        ["Waited for a core", ifMeasured(rank.run_queue_seconds, format.seconds)],
        [term("Sent", TERMS.sent), ifMeasured(rank.bytes_sent, format.bytes)],
        [term("Sent off the node", TERMS.offNode), ifMeasured(rank.off_node_bytes, format.bytes)],
      ]),
    ),
  );
}

function nodeCards(report: Report, node: NodeRow): Child {
  return columns(
    card(
      `Time of the average rank on ${node.host}`,
      timeSplit(
        timeParts(node.computation_seconds?.mean, node.mpi_seconds?.mean),
        report.time?.elapsed.max,
      ),
      facts([
        [
          term("Computation", TERMS.computation),
          spreadText(node.computation_seconds, format.seconds),
        ],
        [
          term("Peak memory", TERMS.memory),
          spreadText(node.peak_resident_bytes, format.binaryBytes),
        ],
      ]),
    ),
    card(
      "Node",
      facts([
        ["Ranks", node.ranks],
        ["CPUs", node.cpus],
        ["Memory", ifMeasured(node.memory_bytes, format.binaryBytes)],
        ["Kernel", node.kernel],
        [term("Sent on the node", TERMS.onNode), ifMeasured(node.on_node_bytes, format.bytes)],
        [term("Sent off the node", TERMS.offNode), ifMeasured(node.off_node_bytes, format.bytes)],
        [
          "Clock offset",
          node.clock_offset_seconds != null &&
            `${format.seconds(node.clock_offset_seconds)} ± ${format.seconds(node.clock_error_seconds)}`,
        ],
      ]),
    ),
  );
}

function absent(report: Report, kind: "node" | "rank", name: string): Child {
  const wasCut = report.cut.some((cut) => cut.what === `by_${kind}`);
  return [
    trail(),
    card(
      `No ${kind} ${name} on this page`,
      note(
        wasCut
          ? [
              `The page holds a sample of a large run's ${kind}s. For another, run `,
              h("code", `sonde report RUN --${kind} ${kind.toUpperCase()} --format html`),
              ".",
            ]
          : `The run has no measured ${kind} of that name.`,
      ),
    ),
  ];
}

/** The node or rank that the URL names, or null if it names neither. */
export function drillDown(report: Report, sections: Section[], frame: Frame): Child {
  const [number, host] = [state.get("rank"), state.get("node")];
  if (number != null) {
    const rank = report.by_rank?.find((row) => String(row.rank) === number);
    if (!rank) return absent(report, "rank", number);
    return [
      trail(nodeLink(rank.host), h("b", `Rank ${rank.rank}`)),
      rankCards(report, rank),
      sections.map((section) => frame(section, () => section.rank?.(report, rank))),
    ];
  }
  if (host == null) return null;
  const node = report.by_node?.find((row) => row.host === host);
  if (!node) return absent(report, "node", host);
  return [
    trail(h("b", host)),
    nodeCards(report, node),
    sections.map((section) => frame(section, () => section.node?.(report, node))),
  ];
}
