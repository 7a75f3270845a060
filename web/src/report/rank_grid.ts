// A grid of ranks, drawn as planes of its last two axes. Of a large one, a corner is drawn.
import { cross, range } from "d3-array";

import { cssColour, type Colour } from "../kit/colours";
import { h, styled, svg, type Child } from "../kit/dom";
import { note } from "../kit/layout";
import { withTip } from "../kit/tooltip";

export interface GridCell {
  text: string;
  tip: Child;
  colour?: Colour;
}

export interface RankGrid {
  label: string;

  /** From the slowest axis to the fastest. */
  dims: number[];

  /** The extents that `cell` numbers, if only a corner is known. */
  known?: number[];
  cell: (position: number) => GridCell;

  /** Offsets to the neighbours that each cell sends to, and the axes that wrap around. */
  links?: number[][];
  periodic?: boolean[];
}

const MOST = { planes: 8, rows: 8, columns: 12, line: 24 };
const CELL_HEIGHT = 22;
const CAPTION = 20;

function plane(grid: RankGrid, at: number[], rows: number, columns: number): Child {
  const [allRows = 1, allColumns = 1] = [1, ...grid.dims].slice(-2);
  const [wrapsDown, wrapsAcross] = [false, ...(grid.periodic ?? [])].slice(-2);
  const extents = grid.known ?? grid.dims;
  const cells = cross(range(rows), range(columns), (row, column) => {
    const coordinates = [...at, row, column].slice(-extents.length);
    const position = coordinates.reduce(
      (sum, coordinate, axis) => sum * (extents[axis] ?? 1) + coordinate,
      0,
    );
    return { row, column, ...grid.cell(position) };
  });
  const width = Math.max(CELL_HEIGHT, 8 + 7 * Math.max(...cells.map((cell) => cell.text.length)));
  const gap = grid.links ? 14 : 2;
  const [across, down] = [width + gap, CELL_HEIGHT + gap];
  const [x, y] = [
    (column: number) => (column + 0.5) * across + 4,
    (row: number) => (row + 0.5) * down + 4,
  ];

  // Each end draws its half of a link, so one that wraps around leaves by one edge.
  const inPlane = (grid.links ?? [])
    .filter((offset) => offset.slice(0, -2).every((step) => !step))
    .map((offset) => [0, ...offset].slice(-2).map(Math.sign));
  const halves = cross(
    cells,
    [...inPlane, ...inPlane.map((offset) => offset.map((step) => -step))],
    ({ row, column }, [dy = 0, dx = 0]) => {
      const reaches = (to: number, count: number, wraps?: boolean): boolean =>
        !!wraps || (to >= 0 && to < count);
      const exists =
        reaches(row + dy, allRows, wrapsDown) && reaches(column + dx, allColumns, wrapsAcross);
      return exists ? `M${x(column)} ${y(row)}l${(dx * across) / 2} ${(dy * down) / 2}` : "";
    },
  );
  const size = { width: columns * across + 8, height: rows * down + 8 + (at.length ? CAPTION : 0) };
  return svg(
    "svg.diagram",
    { width: size.width, viewBox: `0 0 ${size.width} ${size.height}` },
    svg("path", { d: halves.join(""), "stroke-width": 1.5 }),
    cells.map(({ row, column, text, tip, colour }) => {
      const box = svg("rect", {
        x: x(column) - width / 2,
        y: y(row) - CELL_HEIGHT / 2,
        width,
        height: CELL_HEIGHT,
        rx: 5,
      });
      if (colour) styled(box, { fill: cssColour(colour), "fill-opacity": "0.5", stroke: "none" });
      return [withTip(box, () => tip), svg("text.rank", { x: x(column), y: y(row) }, text)];
    }),
    at.length > 0 &&
      svg(
        "text.caption",
        { x: size.width / 2, y: size.height - CAPTION / 2 },
        `plane ${at.join(", ")}`,
      ),
  );
}

export function rankGrid(grid: RankGrid): Child {
  const extents = grid.known ?? grid.dims;
  const [allRows = 1, allColumns = 1] = [1, ...extents].slice(-2);
  const rows = Math.min(allRows, MOST.rows);
  const columns = Math.min(allColumns, extents.length > 1 ? MOST.columns : MOST.line);
  const mostPlanes = rows * columns > 36 ? MOST.planes / 4 : MOST.planes;
  const planes = extents
    .slice(0, -2)
    .reduce<number[][]>(
      (all, extent) => cross(all, range(Math.min(extent, mostPlanes)), (at, i) => [...at, i]),
      [[]],
    )
    .slice(0, mostPlanes);
  const isCorner = planes.length * rows * columns < grid.dims.reduce((a, b) => a * b, 1);
  return h(
    "figure",
    h(
      "div.planes",
      { role: "img", "aria-label": grid.label },
      planes.map((at) => plane(grid, at, rows, columns)),
    ),
    isCorner && note(`A corner of the ${grid.dims.join(" × ")} grid.`),
  );
}
