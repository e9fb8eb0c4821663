// Shared by this project's own packages. Nothing here is promised to stay.
export { isPluginName } from "../build-plugin.ts";
export { describeIssues, storageError, systemErrorCode } from "../errors.ts";
export { isRecord } from "../hooks/fields.ts";
export { matchesGateRule } from "../hooks/gate.ts";
export { nearest, suggest } from "../text/nearest.ts";
