// What the sections on I/O and node health share.
import * as format from "../kit/format";
import { numberColumn, optional, type Column } from "../kit/table";
import type { Report, SizeBucket, Spread } from "./types";

export const IO_TAB = "I/O";

export interface Counts {
  layer: string;
  bytes_read: number;
  bytes_written: number;
  opens: number;
  reads: number;
  writes: number;
  failed: number;
  seconds: number;
  metadata_seconds: number;
}

export interface Bins {
  from_seconds: number;
  bin_seconds: number;
  bins: number;
}

export interface Flow {
  layer: string;
  bytes_read: number[];
  bytes_written: number[];
}

export interface Phase {
  from_seconds: number;
  to_seconds: number;
  bytes_read: number;
  bytes_written: number;
  bytes_per_second: format.Value;
  ranks: number;
}

export interface SlowPhase {
  from_seconds: number;
  to_seconds: number;
  lost_seconds: number;
  slowdown: number;
  hosts: string[];
  competing_writer: boolean;
}

export type IoFile = Counts & { path: string; ranks: number; pattern: string | null };

export interface Io {
  files: IoFile[];
  file_count: number;
  folded: number;
  seconds: Spread | null;
  peak_bytes_per_second: format.Value;
  unseen: { bytes_read: number; bytes_written: number } | null;
  layers: (Counts & { read_sizes: SizeBucket[]; write_sizes: SizeBucket[] })[];
  file_systems: (Counts & { mount: string | null; fs_type: string | null })[];
  nodes: (Counts & { host: string })[];
  ranks: (Counts & { rank: number })[];
  datasets: (Counts & { path: string; name: string; dimensions: string | null })[];
  phases: Phase[];
  slow_phases: SlowPhase[];
  timeline: Bins & {
    layers: Flow[];
    files: (Flow & { path: string })[];
    ranks: { first_rank: number; last_rank: number; io_share: format.Value[] }[];
  };
}

const LAYERS = new Map([
  ["posix", "POSIX"],
  ["stdio", "stdio"],
  ["mpiio", "MPI-IO"],
  ["hdf5", "HDF5"],
]);

export function layerName(layer: string): string {
  return LAYERS.get(layer) ?? layer;
}

/** The others pass their bytes on to these, so only these add up. */
export function isLowest({ layer }: { layer: string }): boolean {
  return layer === "posix" || layer === "stdio";
}

export function binStarts({ from_seconds: from, bin_seconds: step, bins }: Bins): number[] {
  return Array.from({ length: bins }, (_, i) => from + i * step);
}

export function countColumns<Row extends Counts>(): Column<Row>[] {
  return [
    {
      label: "Layer",
      value: (row) => layerName(row.layer),
      definition:
        "The interface that was called. HDF5 and MPI-IO call POSIX in turn, so layers do not add up.",
    },
    numberColumn("Read", format.bytes, (row) => row.bytes_read),
    numberColumn("Written", format.bytes, (row) => row.bytes_written),
    numberColumn("Reads", format.count, (row) => row.reads),
    numberColumn("Writes", format.count, (row) => row.writes),
    numberColumn(
      "Time",
      format.seconds,
      (row) => row.seconds,
      "Seconds inside these calls, summed over ranks.",
    ),
    numberColumn(
      "Metadata",
      format.seconds,
      (row) => row.metadata_seconds,
      "The part of that time spent opening, closing, changing and asking about files.",
    ),
    optional(
      numberColumn<Row>(
        "Failed",
        format.count,
        (row) => row.failed,
        "Calls that returned an error.",
      ),
    ),
  ];
}

/** Of the average rank's whole life, as in the text: files are also used during start-up. */
export function ioShare({ io, time }: Report): number | null {
  const life = time && time.elapsed.mean + (time.startup?.mean ?? 0);
  return format.ratio((io as Io | null)?.seconds?.mean, life);
}
