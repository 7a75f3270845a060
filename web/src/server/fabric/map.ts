// The network as a tiered map, with its controls and legend.
import { max } from "d3-array";
import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent } from "d3-zoom";

import { button, choice } from "../../kit/controls";
import { h, styled, type Child } from "../../kit/dom";
import { drawn } from "../../kit/drawing";
import * as format from "../../kit/format";
import { rampLegend, toolbar } from "../../kit/layout";
import * as state from "../../kit/state";
import { hideTip, showTip, tipRows } from "../../kit/tooltip";
import type { Query } from "../api";
import { redraw } from "../data";
import { pageHref } from "../page";
import { arrange, drawable, hostsOn, MOST_HOSTS_IN_ROW, type Layout } from "./layout";
import { endText } from "./names";
import { endsOf, loadOf, type Cable, type Network, type Vertex } from "./network";
import { MARGIN, Picture, type Look, type Target } from "./picture";
import type { Finding } from "./types";

export interface MapContent {
  network: Network;
  cables: Cable[];
  findings: Finding[];
  found: Vertex[];

  /** Goes along to the pages that the map leads to. */
  when: Query;
}

type Measure = "load" | "errors" | "wait";

/** How far the map zooms in: until this many boxes of its fullest row are left. */
const LEAST_BOXES_IN_VIEW = 6;

/** Keeps the page's length while a new map is waiting to be drawn. */
let lastHeight = 300;

function colouring(measure: Measure, { network, cables }: MapContent): [Look["heat"], Child] {
  const { load } = network;
  if (measure === "load")
    return [
      (cable) => loadOf(load, cable),
      rampLegend("heat", "Load in the busier direction", "0%", "100%"),
    ];
  const values = load[measure];
  const most = Math.max(1, max(cables, ({ position }) => values[position]) ?? 0);
  const heat = ({ position }: Cable): format.Value => {
    const value = values[position];
    return value && Math.max(0.01, most > 1 ? Math.log(value) / Math.log(most) : 1);
  };
  const label = measure === "errors" ? "New errors" : "Ticks a second spent waiting to send";
  return [heat, rampLegend("heat", `${label}, on a log scale`, "1", format.count(most))];
}

function cableTip({ load }: Network, cable: Cable, findings: Finding[]): Child {
  const [a, b] = endsOf(cable);
  const rate = (value: format.Value): string =>
    format.isMeasured(value)
      ? `${format.byteRate(value)}, ${format.percent(format.ratio(value, cable.capacity))}`
      : "not measured";
  const remarks = findings.filter(({ link }) => link === cable.id).map(({ text }) => text);
  return [
    tipRows(`${endText(a)} ↔ ${endText(b)}`, [
      [`From ${a.name}`, rate(load.forward[cable.position])],
      [`From ${b.name}`, rate(load.backward[cable.position])],
      ["New errors", format.exact(load.errors[cable.position])],
      ["Speed", cable.speed],
    ]),
    [load.notes[cable.position], ...remarks].map((text) => text && h("p", format.sentence(text))),
  ];
}

function cableOf(target: Target): Cable | undefined {
  return "cable" in target ? target.cable : target.folded ? undefined : target.cables?.[0];
}

function tip({ network, findings }: MapContent, target: Target): Child {
  const cable = cableOf(target);
  if (cable || "cable" in target) return cable && cableTip(network, cable, findings);
  const { cables = target.vertex.cables, folded, vertex } = target;
  const busiest = format.percent(max(cables, (each) => loadOf(network.load, each)));
  if (folded)
    return [
      tipRows(`${format.counted(cables.length, "host")} on ${vertex.name}`, [
        ["Busiest link", busiest],
      ]),
      h("small", "Click to expand"),
    ];
  return tipRows(vertex.name, [
    ["GUID", vertex.guid],
    ["LID", vertex.lids.join(", ") || format.UNMEASURED],
    ["Links", cables.length],
    ["Busiest link", busiest],
  ]);
}

function toggled(): string[] {
  return state.get("open")?.split(",") ?? [];
}

function follow({ when }: MapContent, target: Target): void {
  const cable = cableOf(target);
  const kept = { fabric: state.get("fabric"), ...when };
  if (cable) location.hash = pageHref("fabric-link", { ...kept, link: cable.id });
  else if (!("vertex" in target)) return;
  else if (target.folded) {
    const { guid } = target.vertex;
    const others = toggled().filter((each) => each !== guid);
    state.go({ open: (toggled().includes(guid) ? others : [...others, guid]).join() || null });
  } else location.hash = pageHref("fabric-node", { ...kept, guid: target.vertex.guid });
}

/** The map stretches sideways only. Returns a function that acts as a key does. */
function addZoom(picture: Picture, layout: Layout, area: HTMLElement): (key: string) => boolean {
  const { width } = picture;
  const extent: [[number, number], [number, number]] = [
    [0, 0],
    [width, layout.height],
  ];
  const most = Math.max(1, layout.mostInRow / LEAST_BOXES_IN_VIEW);
  const target = select(area);
  const behaviour = zoom<HTMLElement, unknown>()
    .extent(extent)
    .translateExtent(extent)
    .scaleExtent([1, most])
    .clickDistance(3)
    .filter((event: MouseEvent) =>
      event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button,
    )
    .wheelDelta((event) => -Math.sign(event.deltaY) * Math.min(0.5, Math.abs(event.deltaY) / 50))
    .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => picture.draw(event.transform));
  const k = Math.min(most, Math.max(1, state.getNumber("zoom") ?? 1));
  const left = Math.min(1 - 1 / k, Math.max(0, state.getNumber("left") ?? 0));
  target.call(behaviour).on("dblclick.zoom", null);
  behaviour.transform(target, zoomIdentity.translate(-left * width * k, 0).scale(k));
  behaviour.on("end", ({ transform }: D3ZoomEvent<HTMLElement, unknown>) => {
    const kept = (value: number): string | null => (transform.k > 1 ? value.toFixed(4) : null);
    state.remember({ zoom: kept(transform.k), left: kept(-transform.x / width / transform.k) });
  });
  const pan = (sign: number) => (): void =>
    behaviour.translateBy(target, (sign * width) / 4 / zoomTransform(area).k, 0);
  const actions: Record<string, () => void> = {
    "+": () => behaviour.scaleBy(target, 2),
    "=": () => behaviour.scaleBy(target, 2),
    "-": () => behaviour.scaleBy(target, 0.5),
    "0": () => behaviour.transform(target, zoomIdentity),
    ArrowLeft: pan(1),
    ArrowRight: pan(-1),
  };
  return (key) => (actions[key]?.(), key in actions);
}

function addPointer(content: MapContent, picture: Picture, area: HTMLElement): void {
  const targetOf = (event: MouseEvent): Target | undefined =>
    picture.targetAt([event.offsetX, event.offsetY]);
  let pointed: Target | undefined;
  const point = (target: Target | undefined): void => {
    if (target !== pointed) picture.draw(undefined, (pointed = target));
    area.classList.toggle("pointing", !!target);
    if (!target) hideTip();
  };
  area.addEventListener("pointerleave", () => point(undefined));
  area.addEventListener("pointermove", (event) => {
    point(event.buttons ? undefined : targetOf(event));
    if (pointed) showTip(event.clientX, event.clientY, tip(content, pointed));
  });
  area.addEventListener("click", (event) => {
    const target = targetOf(event);
    if (target) follow(content, target);
  });
}

function lookOf({ network, findings, found }: MapContent, heat: Look["heat"]): Look {
  const { byGuid, byId } = network;
  const gone = findings.filter(({ link }) => !byId.has(link));
  return {
    heat,
    troubled: new Set(findings.flatMap(({ link }) => byId.get(link) ?? [])),
    down: gone.map(({ a, b }) => [byGuid.get(a.guid), byGuid.get(b.guid)]),
    found: new Set(found),
  };
}

function hostChoice(hosts: number): ReturnType<typeof choice<"folded" | "expanded">> {
  const options: ["folded" | "expanded", string][] = [
    ["folded", "Folded"],
    ["expanded", "Expanded"],
  ];
  if (hosts <= MOST_HOSTS_IN_ROW) options.reverse();
  return choice("hosts", "Hosts", options, () => (state.remember({ open: null }), redraw()));
}

function lineLegend(): Child {
  const entries = {
    idle: "Idle, or none",
    unmeasured: "Not measured",
    finding: "Finding",
    down: "Down",
  };
  return h(
    "div.legend",
    Object.entries(entries).map(([kind, label]) => h("span", h("i.wire", { class: kind }), label)),
  );
}

export function networkMap(content: MapContent): Child {
  const cables = drawable(content.cables);
  const measures: [Measure, string][] = [
    ["load", "Load"],
    ["errors", "Errors"],
    ["wait", "Wait"],
  ];
  const measure = choice("colour", "Colour by", measures, redraw);
  const hosts = hostChoice(hostsOn(cables).length);
  const [heat, ramp] = colouring(measure.value, content);
  let press: (key: string) => boolean = () => false;
  const map = drawn("Map of the fabric", lastHeight, (host, width) => {
    const layout = arrange(cables, width - MARGIN, hosts.value === "expanded", toggled());
    const picture = new Picture(layout, lookOf(content, heat), width - MARGIN);
    const area = h("div.fabric-area", {
      tabindex: 0,
      role: "img",
      "aria-label": `${format.counted(cables.length, "link")}. Plus and minus zoom, arrows move, 0 resets.`,
      onkeydown: (event: KeyboardEvent) => {
        if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key))
          event.preventDefault();
      },
    });
    styled(host, { "min-height": `${(lastHeight = layout.height)}px` });
    host.append(picture.context.canvas, styled(area, { left: `${MARGIN}px` }));
    press = addZoom(picture, layout, area);
    addPointer(content, picture, area);
    return undefined;
  });
  const keys = { "Zoom in": "+", "Zoom out": "-", Fit: "0" };
  return [
    toolbar(
      measure.element,
      hosts.element,
      h(
        "span.control.end.screen-only",
        h("small", "Ctrl + scroll zooms; dragging moves"),
        Object.entries(keys).map(([label, key]) => button(label, () => press(key))),
      ),
    ),
    map,
    h("div.toolbar.fabric-legend", ramp, lineLegend()),
  ];
}
