// Shared by this project's hosts, report and command line. Nothing here is promised to stay.
export { isPluginName } from "../build-plugin.ts";
export {
  listSkillFiles,
  nameInHeader,
  readLinkedFile,
  replaceOnce,
  skillsCalled,
  writeSkillFile,
} from "../host/skill-files.ts";
export { parseArguments } from "../ledger/arguments.ts";
export { jsonText, reportJson } from "../ledger/render/exports.ts";
export { renderReport } from "../ledger/render/render.ts";
export { fittedTable, tableLines } from "../ledger/render/table.ts";
export type { PooledQuery, PooledReport, PooledSource } from "../ledger/report/pool.ts";
export { CONTRACT_VERSION } from "../plugin.ts";
export { utf16Encoding } from "../storage/read.ts";
export { escapedLength, MESSAGE_LIMIT } from "../text/chat.ts";
export { nearest, suggest } from "../text/nearest.ts";
