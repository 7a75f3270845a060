// The pages of `sonde serve`. Each file in server/pages adds one.
import "../kit/app";
import "../styles/report.css";
import "../server/server.css";

import { startShell } from "../server/shell";

startShell();
