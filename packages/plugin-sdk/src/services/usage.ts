import type { Service } from "./service.ts";

/** The calls that one session made to one model for one task, as the host's own books have them. */
export interface PastUsage {
  session_id: string;
  /** For a subagent: the session that started it. */
  root_session_id?: string | undefined;
  platform: string;
  /** Empty for the main loop. */
  task: string;
  /** Whether such calls are reported as `post_api_request`, whatever their task. */
  is_main_loop: boolean;
  provider: string;
  base_url: string;
  model: string;
  /** When the first and the last of them ended, in epoch seconds. */
  first_at: number;
  last_at: number;
  calls: number;
  /** Without the cached tokens. */
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  /** What the provider charged, and what the host made of its own price lists. */
  cost_usd?: number | undefined;
  estimated_usd?: number | undefined;
  /** Who started the session, or for a subagent, the session that started it. */
  starter: {
    platform: string;
    user_id?: string | undefined;
    user_name?: string | undefined;
    chat_id?: string | undefined;
    chat_name?: string | undefined;
    chat_type?: string | undefined;
    job_id?: string | undefined;
    job_name?: string | undefined;
  };
}

/** US dollars per million tokens. */
export interface TokenRates {
  input: number;
  output: number;
  cache_read?: number | undefined;
  cache_write?: number | undefined;
  /** The rates of a call whose prompt has more tokens than `above`. */
  long_prompt?: Omit<TokenRates, "long_prompt"> & { above: number };
}

/** The same object is given for a model for as long as its rates stay the same. */
export type PriceCatalogue = (provider: string, model: string) => TokenRates | undefined;

/** What the host knows of usage and prices, without asking anyone. A host may have neither. */
export interface HostUsage {
  /** Everything so far, whether or not a plugin saw it. `undefined` while it has no books. */
  history?(): Promise<PastUsage[] | undefined>;
  catalogue?(): PriceCatalogue;
}

export const usageService: Service<{ usage: HostUsage }, HostUsage> = {
  may: "read the host's record of earlier token use, and its cached prices",
  isBuiltIn: true,
  lend: ({ supplied }) => ({ usage: supplied ?? {} }),
};
