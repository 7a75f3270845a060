// The jobs that the user may see, and their counters added up over time.
import { card } from "../../kit/layout";
import { isAdmin } from "../api";
import { counterCharts } from "../counter_charts";
import { ofJobs, withCounters } from "../counters";
import { jobList } from "../job_list";
import { pageHead, type Page } from "../page";
import { hasRange, rangeBar } from "../range";

export default {
  id: "jobs",
  title: "Jobs",
  order: 100,
  view: () => [
    pageHead(
      isAdmin() ? "Jobs" : "Your jobs",
      hasRange() ? "Those that ran in the range" : "Those running, and the last 1,000 to end",
      rangeBar("Running and recent"),
    ),
    withCounters((all) => [
      card(null, jobList(all)),
      counterCharts({
        title: `${isAdmin() ? "All" : "All your"} jobs together${hasRange() ? "" : ", in the last 15 minutes"}`,
        path: "series",
        offered: ofJobs(all),
        usual: ["cpu", "memory", "bytes", "io_bytes"],
      }),
    ]),
  ],
} satisfies Page;
