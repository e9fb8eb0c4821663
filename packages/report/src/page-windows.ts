/** The windows that a page offers, each with its name there. The tab's script reads this too. */
export const PAGE_WINDOWS = {
  today: "today",
  yesterday: "yesterday",
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
  all: "all",
};
