import type { HookName } from "@hermes/plugin-sdk";
import { HOOKS, type HostDeclaration } from "@hermes/plugin-sdk/host";

/** What a current Hermes gateway supplies. The bridge tells plugins what an older one lacks. */
export const declaration: HostDeclaration = {
  name: "Hermes",
  hooks: Object.keys(HOOKS) as HookName[],
  services: ["send", "model", "skills", "config"],
  features: ["resident", "reactors", "patient_dispatch", "tools"],
};
