// One node's GPUs in a row: their CPUs above, their NVLinks below, and the traffic on each link.
import { group, max } from "d3-array";

import { h, svg, type Child } from "../../kit/dom";
import { shortened } from "../../kit/drawing";
import * as format from "../../kit/format";
import { note } from "../../kit/layout";
import { tipRows, withTip } from "../../kit/tooltip";
import { deviceName, endName, type Connection, type Device, type Gpu } from "./types";

const SLOT = 150;
const BOX = { width: 124, height: 58, top: 96 };
const BAR_HEIGHT = 28;
const BELOW = BOX.top + BOX.height;
const ARC_STEP = 34;

function label(x: number, y: number, text: string, kind = "caption"): SVGElement {
  return svg(`text.${kind}`, { x, y }, text);
}

/** A label on a link, which it hides. */
function tag(x: number, y: number, text: string, kind = "figure"): Child {
  const width = 8 + 6.5 * text.length;
  return [
    svg("rect.backing", { x: x - width / 2, y: y - 8, width, height: 16 }),
    label(x, y, text, kind),
  ];
}

function box(x: number, y: number, width: number, height: number): SVGElement {
  return svg("rect", { x: x - width / 2, y, width, height, rx: 7 });
}

function centre(slot: number): number {
  return (slot + 0.5) * SLOT;
}

function deviceBox(device: Device, slot: number): Child {
  const x = centre(slot);
  const ranks = device.ranks.length
    ? `rank${device.ranks.length > 1 ? "s" : ""} ${device.ranks.join(", ")}`
    : "no rank";
  const traffic =
    device.pcie_sent_per_second == null
      ? null
      : device.pcie_sent_per_second + (device.pcie_received_per_second ?? 0);
  return [
    svg("path.pcie", { d: `M${x} ${BAR_HEIGHT}V${BOX.top}` }),
    tag(
      x,
      54,
      device.pcie_generation ? `PCIe ${device.pcie_generation} ×${device.pcie_width}` : "PCIe",
      "caption",
    ),
    traffic != null && tag(x, 70, format.byteRate(traffic)),
    box(x, BOX.top, BOX.width, BOX.height),
    label(x, BOX.top + 14, deviceName(device), "name"),
    label(x, BOX.top + 30, `${format.percent(device.utilisation)} busy`),
    label(x, BOX.top + 45, shortened(ranks, 20)),
  ];
}

/** A bar over each run of GPUs that share a NUMA node. */
function cpuBars(gpu: Gpu, devices: Device[]): Child {
  return [...group(devices, (device) => device.numa)].map(([numa, members]) => {
    const slots = members.map((device) => devices.indexOf(device));
    const x = centre((Math.min(...slots) + Math.max(...slots)) / 2);
    const adapters = gpu.adapters.filter(
      (adapter) => adapter.host === devices[0]?.host && adapter.numa === numa,
    );
    const text = [
      numa == null ? "CPU" : `NUMA node ${numa}`,
      ...adapters.map((adapter) => adapter.name),
    ].join(" · ");
    return [
      box(x, 1, slots.length * SLOT - 16, BAR_HEIGHT),
      label(x, 1 + BAR_HEIGHT / 2, shortened(text, slots.length * 21), "name"),
    ];
  });
}

function total(connection: Connection): format.Value {
  return connection.bytes_sent == null
    ? null
    : connection.bytes_sent + (connection.bytes_received ?? 0);
}

export function topology(gpu: Gpu, all: Device[]): Child {
  const devices = all
    .filter((device) => device.parent == null)
    .sort((a, b) => (a.numa ?? 0) - (b.numa ?? 0));
  const links = devices
    .flatMap((device, slot) =>
      device.nvlink.map((connection) => ({
        device,
        slot,
        connection,
        peer: devices.findIndex(({ id }) => id === connection.device),
      })),
    )
    .filter(({ slot, peer }) => peer < 0 || peer > slot);
  const heaviest = max(links, ({ connection }) => total(connection)) || 1;
  const depthOf = (distance: number): number => distance * ARC_STEP;
  const hubs = [
    ...new Set(links.filter(({ peer }) => peer < 0).map(({ connection }) => connection.to)),
  ];
  const arcsEnd = BELOW + depthOf(max(links, ({ slot, peer }) => peer - slot) ?? 0);
  const hubTop = (hub: number): number => Math.max(BELOW, arcsEnd) + 56 + hub * 56;
  const width = devices.length * SLOT;

  const drawn = links.map(({ device, slot, connection, peer }) => {
    const hub = hubs.indexOf(connection.to);
    const inset = 50 - (40 * (peer - slot)) / devices.length;
    const [from, to] =
      peer < 0
        ? [centre(slot) + 24 * hub, centre(slot) + 24 * hub]
        : [centre(slot) + inset, centre(peer) - inset];
    const depth = BELOW + (depthOf(peer - slot) * 4) / 3;
    const d =
      peer < 0
        ? `M${from} ${BELOW}V${hubTop(hub)}`
        : `M${from} ${BELOW}C${from} ${depth} ${to} ${depth} ${to} ${BELOW}`;
    const line = svg("path.nvlink", {
      d,
      "stroke-width": 1.5 + (6 * (total(connection) ?? 0)) / heaviest,
    });
    const y = peer < 0 ? hubTop(hub) - 18 : BELOW + depthOf(peer - slot);
    return {
      line: withTip(line, () =>
        tipRows(`${deviceName(device)} to ${endName(gpu, connection)}`, [
          ["Sent", format.bytes(connection.bytes_sent)],
          ["Received", format.bytes(connection.bytes_received)],
          ["NVLinks", connection.links.length],
          ["Capacity each way", format.byteRate(connection.bytes_per_second)],
        ]),
      ),
      text: !!total(connection) && tag((from + to) / 2, y, format.bytes(total(connection))),
    };
  });
  const hubBars = hubs.map((hub, i) => [
    box(width / 2, hubTop(i), width - 16, BAR_HEIGHT),
    label(width / 2, hubTop(i) + BAR_HEIGHT / 2, endName(gpu, { to: hub, device: null }), "name"),
  ]);
  const height = hubs.length
    ? hubTop(hubs.length - 1) + BAR_HEIGHT + 2
    : Math.max(BELOW, arcsEnd) + 14;
  return h(
    "figure",
    svg(
      "svg.diagram",
      {
        viewBox: `0 0 ${width} ${height}`,
        width,
        role: "img",
        "aria-label": "The node's GPUs and their links",
      },
      drawn.map(({ line }) => line),
      drawn.map(({ text }) => text),
      hubBars,
      devices.map(deviceBox),
      cpuBars(gpu, devices),
    ),
    note(
      "PCIe shows its mean rate. ",
      links.length > 0 && "An NVLink's width and figure are its bytes over the whole run. ",
      "Both directions are added.",
    ),
  );
}
