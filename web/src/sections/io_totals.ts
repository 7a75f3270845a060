// I/O by file, phase, layer, file system, rank and dataset.
import { choice, link } from "../kit/controls";
import { fill, h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { flow, note, toolbar } from "../kit/layout";
import * as state from "../kit/state";
import { numberColumn, table, type Column } from "../kit/table";
import {
  countColumns,
  IO_TAB,
  layerName,
  type Counts,
  type Io,
  type IoFile,
  type Phase,
} from "../report/io";
import {
  cutNote,
  named,
  nodeColumn,
  rangeWeights,
  rankColumn,
  sizeHistogram,
  weightedSum,
} from "../report/parts";
import type { Section } from "../report/section";
import type { Report } from "../report/types";

function countTable<Row extends Counts>(id: string, rows: Row[], ...leading: Column<Row>[]): Child {
  return (
    rows.length > 0 &&
    table({ id: `io-${id}`, rows, sort: "Time", columns: [...leading, ...countColumns<Row>()] })
  );
}

/** In a range, the files that have a timeline and moved nothing then are left out. */
function fileTable(report: Report, io: Io): Child {
  const { from_seconds: start, bin_seconds: step, bins, files } = io.timeline;
  const weights = rangeWeights(report, start, step, bins);
  const keyOf = (file: { layer: string; path: string }): string => `${file.layer} ${file.path}`;
  const moved = new Map(
    files.map((file) => [
      keyOf(file),
      Math.round(weightedSum(file.bytes_read, weights) + weightedSum(file.bytes_written, weights)),
    ]),
  );
  const ranged = state.range() != null;
  return [
    table<IoFile>({
      id: "io-files",
      rows: io.files.filter((file) => !ranged || moved.get(keyOf(file)) !== 0),
      sort: ranged ? "In range" : "Time",
      columns: [
        {
          label: "File",
          value: (file) => file.path,
          cell: ({ path }) =>
            named(format.baseName(path), path.slice(0, path.lastIndexOf("/") + 1)),
        },
        ranged &&
          numberColumn<IoFile>(
            "In range",
            format.bytes,
            (file) => moved.get(keyOf(file)),
            "Bytes read and written in the chosen range. Only the busiest files have a timeline.",
          ),
        ...countColumns<IoFile>(),
        numberColumn("Ranks", format.exact, (file) => file.ranks),
        { label: "Access", value: (file) => file.pattern, optional: true },
      ],
    }),
    ranged && note("The other columns cover the whole run."),
    cutNote(report, "io.files", "the busiest"),
  ];
}

function phaseTable(io: Io): Child {
  const range = state.range();
  const zoom = ({ from_seconds: from, to_seconds: to }: Phase): Child =>
    link({ from, to, show: "io" }, format.duration(from));
  return table<Phase>({
    id: "io-phases",
    rows: io.phases.filter(
      (phase) => state.overlap(range, phase.from_seconds, phase.to_seconds) > 0,
    ),
    columns: [
      { label: "From", value: (phase) => phase.from_seconds, cell: zoom },
      numberColumn("Length", format.duration, (phase) => phase.to_seconds - phase.from_seconds),
      numberColumn("Read", format.bytes, (phase) => phase.bytes_read),
      numberColumn("Written", format.bytes, (phase) => phase.bytes_written),
      numberColumn("Rate", format.byteRate, (phase) => phase.bytes_per_second),
      numberColumn("Ranks", format.exact, (phase) => phase.ranks),
    ],
  });
}

function sizes(io: Io): Child {
  return flow(
    io.layers.flatMap((layer) =>
      (["read", "write"] as const).map((kind) => {
        const chart = sizeHistogram(
          layer[`${kind}_sizes`],
          kind,
          kind === "read" ? "green" : "purple",
        );
        return chart && h("div", h("h3", `${layerName(layer.layer)} ${kind}s`), chart);
      }),
    ),
  );
}

function job(report: Report): Child {
  const io = report.io as Io;
  const wholeRun = (content: Child): Child => [
    content || note("None."),
    state.range() && note("This view covers the whole run."),
  ];
  const views: Record<string, () => Child> = {
    File: () => fileTable(report, io),
    Phase: () => phaseTable(io),
    Layer: () => wholeRun(countTable("layers", io.layers)),
    "File system": () =>
      wholeRun(
        countTable("mounts", io.file_systems, {
          label: "Mount",
          value: (row) => row.mount,
          cell: (row) => named(row.mount ?? "unknown", row.fs_type),
        }),
      ),
    Node: () =>
      wholeRun([
        countTable(
          "nodes",
          io.nodes,
          nodeColumn((row) => row.host),
        ),
        cutNote(report, "io.nodes", "a part"),
      ]),
    Rank: () =>
      wholeRun([
        countTable(
          "ranks",
          io.ranks,
          rankColumn("Rank", (row) => row.rank),
        ),
        cutNote(report, "io.ranks", "a part"),
      ]),
    "HDF5 dataset": () =>
      wholeRun(
        countTable("datasets", io.datasets, {
          label: "Dataset",
          value: (row) => row.name,
          cell: (row) => named(row.name, row.path),
        }),
      ),
    "Request size": () => wholeRun(sizes(io)),
  };
  const body = h("div.stack");
  const draw = (): void => fill(body, views[by.value]?.());
  const by = choice(
    "io-by",
    "By",
    Object.keys(views).map((name) => [name, name]),
    draw,
    Infinity,
  );
  draw();
  return [toolbar(by.element), body];
}

export default {
  keys: ["io"],
  title: "I/O in figures",
  tab: IO_TAB,
  order: 420,
  followsRange: "job",
  job,
  node: (report, node) =>
    countTable(
      "own",
      (report.io as Io).nodes.filter((row) => row.host === node.host),
    ),
  rank: (report, rank) =>
    countTable(
      "own",
      (report.io as Io).ranks.filter((row) => row.rank === rank.rank),
    ),
} satisfies Section;
