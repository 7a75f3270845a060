// Histograms of message sizes.
import { h } from "../kit/dom";
import { heading } from "../kit/format";
import { flow } from "../kit/layout";
import { sizeHistogram } from "../report/parts";
import type { Section } from "../report/section";
import type { SizeBucket } from "../report/types";

export default {
  keys: ["sizes"],
  title: "Message sizes",
  tab: "Time",
  order: 260,
  job: (report) => {
    const kinds = Object.entries(report.sizes as Record<string, SizeBucket[] | null>).filter(
      ([, buckets]) => buckets?.length,
    );
    return (
      kinds.length > 0 &&
      flow(
        kinds.map(([kind, buckets]) =>
          h(
            "div",
            h("h3", heading(kind)),
            sizeHistogram(buckets ?? [], kind === "collective" ? "call" : "message", "orange"),
          ),
        ),
      )
    );
  },
} satisfies Section;
