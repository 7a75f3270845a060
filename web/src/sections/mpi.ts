// Time by MPI function.
import { callTable } from "../report/call_table";
import type { Section } from "../report/section";

export default {
  keys: ["mpi"],
  title: "MPI calls",
  tab: "Time",
  order: 220,
  followsRange: "job",
  howToMeasure:
    'Record a program that is dynamically linked to MPI. "sonde doctor" checks the setup.',
  job: (report) =>
    report.mpi &&
    callTable(report, "calls", report.mpi.calls, { label: "Call", value: (call) => call.name }),
} satisfies Section;
