import type { Tab } from "../command.ts";
import { doctorPage } from "../pages/doctor.ts";

export const command: Tab = { page: doctorPage };
