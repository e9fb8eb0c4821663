import type { Context, SettingProblem } from "@hermes/plugin-sdk";
import * as z from "@hermes/plugin-sdk/zod";
import { isPersonal, USUAL_LABELS } from "./counting/labels.ts";
import type { State } from "./state.ts";
import type { VariableName } from "./variables.ts";

export const settings = z.object({
  prometheus_port: z
    .number()
    .int()
    .min(1)
    .max(65_535)
    .optional()
    .describe("Serves /metrics on this port of 127.0.0.1"),
  labels: z
    .array(z.string())
    .default(USUAL_LABELS)
    .describe("The groupings that become labels, in the singular"),
  max_series: z
    .number()
    .int()
    .min(1)
    .max(2000)
    .default(200)
    .describe("Combinations of labels for each ledger. Later ones count as other"),
});

export type Settings = z.infer<typeof settings>;

export type ExportContext = Context<{
  needs: "ledgers";
  settings: Settings;
  state: State;
  secrets: VariableName;
}>;

export function checkSettings({ labels }: Settings): SettingProblem[] {
  return labels.filter(isPersonal).map((label) => ({
    key: "labels",
    message: `labels has "${label}", which would identify people and is never exported; remove it`,
  }));
}
