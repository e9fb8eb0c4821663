export { type Figure, leadingFigures } from "./figures.ts";
export { type Gathering, gather, type LedgerView, type Overview } from "./gather.ts";
export { PAGE_MARK, pageHtml } from "./html.ts";
export { overviewJson } from "./json.ts";
export { pageView } from "./page-data.ts";
export type { PageData, PageView } from "./page-types.ts";
export type { Failure, OpenLedger, Source } from "./sources.ts";
export { overviewText } from "./text.ts";
export { askedSpan, type Clock, pageSpans, type Span } from "./windows.ts";
