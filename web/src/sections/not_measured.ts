// What was not measured, why, and how to have it.
import { h } from "../kit/dom";
import { heading, sentence } from "../kit/format";
import { facts } from "../kit/layout";
import type { Section } from "../report/section";

export default {
  keys: ["not_measured"],
  title: "Not measured",
  tab: "Run",
  order: 910,
  job: (report, sections) => {
    return (
      report.not_measured.length > 0 &&
      facts(
        report.not_measured.map(({ what, why }) => {
          const how = sections.find((section) => section.keys.includes(what))?.howToMeasure;
          return [heading(what), [sentence(why), how && h("p.note", how)]];
        }),
      )
    );
  },
} satisfies Section;
