// The report's "gpu" key (docs/gpu.md).
import type { Value } from "../../kit/format";
import type { Spread } from "../../report/types";

export interface Connection {
  to: "gpu" | "cpu" | "switch" | "unknown";
  device: number | null;

  /** What it can carry each way. */
  bytes_per_second: Value;
  bytes_sent: Value;
  bytes_received: Value;
  links: unknown[];
  series?: Record<"bytes_sent" | "bytes_received", Value[]>;
}

export interface Device {
  id: number;
  parent: number | null;
  host: string;
  index: Value;
  name: string | null;
  numa: Value;
  pcie_generation: Value;
  pcie_width: Value;
  pcie_sent_per_second: Value;
  pcie_received_per_second: Value;
  memory_bytes: Value;
  peak_memory_bytes: Value;
  utilisation: Value;
  watts: Value;
  throttled: Value;
  throttled_by: string | null;
  ranks: number[];
  nvlink: Connection[];
  series?: Record<string, Value[] | undefined>;
}

export interface Work {
  count: number;
  seconds: Spread | null;
  imbalance_seconds: Value;
  bytes?: number;
}

export interface Gpu {
  from: number;
  bin_seconds: number;
  devices: Device[];
  adapters: { host: string; name: string; numa: Value }[];
  kernels: (Work & { name: string | null })[] | null;
  work: Record<string, Work> | null;
}

export function deviceName(device: Device): string {
  return device.parent == null ? `GPU ${device.index ?? device.id}` : `MIG slice ${device.id}`;
}

export function endName(gpu: Gpu, connection: Pick<Connection, "to" | "device">): string {
  const peer = gpu.devices.find((device) => device.id === connection.device);
  const names = { gpu: "another GPU", cpu: "CPU", switch: "NVSwitch", unknown: "unknown end" };
  return peer ? deviceName(peer) : names[connection.to];
}
