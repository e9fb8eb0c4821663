export { storageError, systemErrorCode } from "../errors.ts";
export { writeFileAtomically } from "./atomic-write.ts";
export { fileStore } from "./file-store.ts";
export { makeFolder } from "./folder.ts";
export { type LockAttempt, tryLock, withLock } from "./lock.ts";
export { decodeText, readUpTo } from "./read.ts";
export { ledgerGlobs } from "./rows/ledger-files.ts";
export { openState, type StateDefinition, type StateStore, stateIn } from "./state.ts";
export type {
  Appended,
  Lease,
  PluginStore,
  ReadOptions,
  RowVisitor,
  SharedStore,
  Span,
  Store,
  StoredDocument,
  StoredRows,
  Unread,
} from "./store.ts";
export { DOCUMENTS, isTime, SPOOL_FOLDER } from "./store.ts";
