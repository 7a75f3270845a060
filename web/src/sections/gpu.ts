// GPUs: a node's topology and its links over time, the devices, kernels and copies.
import { max, sum } from "d3-array";

import { bar } from "../kit/bars";
import { timeChart, type Series } from "../kit/charts";
import { choice } from "../kit/controls";
import { fill, h, type Child } from "../kit/dom";
import * as format from "../kit/format";
import { card, note, toolbar } from "../kit/layout";
import { numberColumn, optional, table } from "../kit/table";
import {
  cutNote,
  named,
  nodeColumn,
  rankColumn,
  sectionLink,
  timeAxis,
  wholeRun,
} from "../report/parts";
import type { Section } from "../report/section";
import { TERMS } from "../report/terms";
import type { Report } from "../report/types";
import { topology } from "./gpu/topology";
import { deviceName, endName, type Device, type Gpu, type Work } from "./gpu/types";

const MOST_LINKS = 8;

const WORK_NAMES = new Map([
  ["to_device", "Copies to the GPU"],
  ["to_host", "Copies to the host"],
  ["on_device", "Copies within a GPU"],
  ["between_devices", "Copies between GPUs"],
  ["host_wait", "Host waiting for the GPU"],
]);

function overTime(report: Report, gpu: Gpu, devices: Device[]): Child {
  const end = timeAxis(report).to;
  const x = (report.series?.bins ?? []).map((bin) => bin.from_seconds);
  const lengths = x.map((from) => Math.min(gpu.bin_seconds, end - from));
  const rates = (bytes: format.Value[] = []): format.Value[] =>
    bytes.map((value, i) => format.ratio(value, lengths[i]));
  const levels = (key: string): Series[] =>
    devices.map((device) => ({ label: deviceName(device), values: device.series?.[key] ?? [] }));
  const links = devices
    .flatMap((device) =>
      device.nvlink.map((link) => ({
        label: `${deviceName(device)} → ${endName(gpu, link)}`,
        values: rates(link.series?.bytes_sent),
      })),
    )
    .filter((line) => line.values.some(Boolean))
    .sort((a, b) => sum(b.values, (value) => value) - sum(a.values, (value) => value));
  const all: [string, format.Format, Series[]][] = [
    ["GPU busy", format.percent, levels("utilisation")],
    ["NVLink", format.byteRate, links.slice(0, MOST_LINKS)],
    [
      "Sent by its ranks",
      format.byteRate,
      levels("rank_bytes_sent").map((line) => ({ ...line, values: rates([...line.values]) })),
    ],
    ["PCIe to the GPU", format.byteRate, levels("pcie_received_per_second")],
    ["PCIe from the GPU", format.byteRate, levels("pcie_sent_per_second")],
    ["GPU memory", format.binaryBytes, levels("memory_used_bytes")],
  ];
  const shown = all.filter(([, , series]) =>
    series.some((line) => line.values.some(format.isMeasured)),
  );
  if (!shown.length) return note("The page holds no time series for this node.");
  return h(
    "div",
    shown.map(([label, write, series], i) =>
      timeChart({
        label,
        format: write,
        series,
        x,
        step: lengths.at(-1),
        time: timeAxis(report, i < shown.length - 1),
        height: 128,
      }),
    ),
    note(
      '"Sent by its ranks" is the MPI and NCCL payload of the ranks that use each GPU.',
      links.length > MOST_LINKS &&
        ` The NVLink chart has the ${MOST_LINKS} busiest of ${links.length} directions.`,
    ),
  );
}

function nodeView(report: Report, host: string): Child {
  const gpu = report.gpu as Gpu;
  const devices = gpu.devices.filter((device) => device.host === host);
  return devices.length > 0 && [topology(gpu, devices), overTime(report, gpu, devices)];
}

function deviceTable(rows: Device[]): Child {
  return (
    rows.length > 0 &&
    table<Device>({
      id: "gpus",
      rows,
      columns: [
        nodeColumn((row) => row.host),
        { label: "Device", value: deviceName, cell: (row) => named(deviceName(row), row.name) },
        { label: "Ranks", value: (row) => row.ranks.join(", ") || "none" },
        numberColumn(
          "Busy",
          format.percent,
          (row) => row.utilisation,
          "The share of time in which a kernel ran, from any process.",
        ),
        { label: "", cell: (row) => bar(row.utilisation, "green") },
        numberColumn("Peak memory", format.binaryBytes, (row) => row.peak_memory_bytes),
        numberColumn("Capacity", format.binaryBytes, (row) => row.memory_bytes),
        numberColumn("Power (W)", format.exact, (row) => row.watts),
        optional(
          numberColumn(
            "Throttled",
            format.percent,
            (row) => row.throttled,
            "The share of samples with a lowered clock.",
          ),
        ),
        { label: "By", value: (row) => row.throttled_by, optional: true },
      ],
    })
  );
}

function workTable(
  report: Report,
  id: string,
  label: string,
  rows: (Work & { name: string | null })[],
): Child {
  const longest = max(rows, (row) => row.seconds?.mean);
  return table<(typeof rows)[number]>({
    id,
    rows,
    sort: "Mean",
    columns: [
      { label, value: (row) => row.name },
      { label: "", cell: (row) => bar(format.ratio(row.seconds?.mean, longest), "green") },
      numberColumn("Mean", format.seconds, (row) => row.seconds?.mean, TERMS.mean),
      numberColumn(
        "Share",
        format.percent,
        (row) => format.ratio(row.seconds?.mean, report.time?.elapsed.mean),
        TERMS.share,
      ),
      numberColumn("Max", format.seconds, (row) => row.seconds?.max, TERMS.max),
      rankColumn("on rank", (row) => row.seconds?.max_rank),
      numberColumn("Imbalance", format.seconds, (row) => row.imbalance_seconds, TERMS.imbalance),
      numberColumn("Count", format.count, (row) => row.count),
      optional(numberColumn("Bytes", format.bytes, (row) => row.bytes)),
    ],
  });
}

function job(report: Report): Child {
  const gpu = report.gpu as Gpu;
  const hosts = [...new Set(gpu.devices.map((device) => device.host))];
  const body = h("div.stack");
  const draw = (): void => fill(body, nodeView(report, host.value));
  const host = choice(
    "gpu-node",
    "Node",
    hosts.map((name) => [name, name]),
    draw,
  );
  draw();
  const work = Object.entries(gpu.work ?? {})
    .filter(([, row]) => row.count)
    .map(([key, row]) => ({ ...row, name: WORK_NAMES.get(key) ?? format.heading(key) }));
  return [
    hosts.length > 0 && [
      card(
        wholeRun(report, "Devices"),
        deviceTable(gpu.devices),
        cutNote(report, "gpu.devices", "the first"),
      ),
      card("Topology and traffic", toolbar(host.element), body),
    ],
    work.length > 0 &&
      card(wholeRun(report, "Work on the GPUs"), workTable(report, "gpu-work", "Kind", work)),
    card(
      wholeRun(report, "Kernels"),
      gpu.kernels
        ? [workTable(report, "kernels", "Kernel", gpu.kernels), cutNote(report, "gpu.kernels")]
        : h("p", "Not measured. ", sectionLink("not_measured", "See why"), "."),
    ),
  ];
}

export default {
  keys: ["gpu"],
  title: "GPUs",
  tab: "GPU",
  order: 500,
  ownCards: true,
  followsRange: "always",
  howToMeasure: 'Record on a node with an NVIDIA driver. "sonde doctor" checks for NVML and CUPTI.',
  job,
  node: (report, { host }) => {
    const view = nodeView(report, host);
    return view && card("GPUs", view);
  },
  rank: (report, { rank }) => {
    const devices = deviceTable(
      (report.gpu as Gpu).devices.filter((device) => device.ranks.includes(rank)),
    );
    return devices && card("GPUs", devices);
  },
} satisfies Section;
