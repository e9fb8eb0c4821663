/** How much of each table a page holds. */
export interface PageLimits {
  rows: number;
  periods: number;
}

export const FULL_PAGE: PageLimits = { rows: 100, periods: 402 };
export const MOST_SHARES = 5;

/** Tried in turn, until the page is small enough. */
export const PAGE_SIZES: PageLimits[] = [
  FULL_PAGE,
  { rows: 30, periods: 402 },
  { rows: 10, periods: 100 },
  { rows: MOST_SHARES, periods: 31 },
];

export const PAGE_CUTS = PAGE_SIZES.map(({ rows }) => rows);
