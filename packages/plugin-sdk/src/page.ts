/** What a page asks its plugin. It comes from a browser, so check it. */
export type PageQuery = Readonly<Record<string, string>>;

/** A tab in the host's web interface, for a host that has one. Whoever can open it is an owner. */
export interface Page<C> {
  /** Names the tab. */
  title: string;
  /**
   * The source of an ES module for the browser, which imports nothing. Its default export is called
   * with an empty shadow root and a `PageHost`. Anyone can read it, so it must hold no data.
   */
  script: string;
  /** Answers `PageHost.request` with a JSON value. `ctx` is that of the chosen profile. */
  data(query: PageQuery, ctx: C): unknown;
}

/**
 * What a page's script is lent. The host's theme is in the CSS properties `--host-background`,
 * `--host-text` and `--host-radius`, and in the inherited font and `color-scheme`.
 */
export interface PageHost {
  /** Rejects with a message for the reader. Without `profile`, it asks in the current one. */
  request(query: PageQuery, profile?: string): Promise<unknown>;
  profiles(): Promise<{ names: string[]; current: string }>;
  /** For what does not follow CSS by itself, such as a canvas. */
  onThemeChange(listener: () => void): void;
  /** Aborts when the reader leaves the tab. */
  signal: AbortSignal;
}
