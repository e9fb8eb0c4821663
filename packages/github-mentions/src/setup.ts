import { type Address, type GatewayState, type Log, PluginError } from "@hermes/plugin-sdk";
import type { Settings } from "./settings.ts";

export interface Notice {
  to: Address;
  text: string;
  /** The same for a repeat of the same notice. */
  id: string;
  kind: "notice" | "progress";
}

export interface Notifier {
  /** Where a new request's notices go, if anywhere. */
  destination(): Promise<Address | undefined>;
  send(notice: Notice): Promise<void>;
}

/** Everything that differs between the gateway, the standalone command and a test. */
export interface Setup {
  settings: Settings;
  /** How the user starts our command line, for advice in messages. */
  command: string;
  stateFolder: string;
  pythonStateFile: string;
  hermesHome: string;
  gateway(): GatewayState;
  /** Both throw if it is missing, so that `status` needs neither. */
  token(): string;
  secret(): string;
  notifier: Notifier;
  /** Tells the owner of a standing problem; `undefined` says that it is over. */
  notice(key: string, text: string | undefined): void;
  log: Log;
  signal: AbortSignal;
  now(): number;
  /** Returns early when `signal` aborts. */
  sleep(seconds: number): Promise<void>;
  fetch: typeof fetch;
  /** Whether a 5xx answer is tried again a second later, on the real clock. Default true. */
  retriesAtOnce?: boolean;
}

export function checkToken(value: string | undefined, advice: string): string {
  const token = value?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  const fault = token ? "holds a space or a character outside ASCII" : "is missing";
  throw new PluginError("invalid_settings", `the GitHub token ${fault}; ${advice}`);
}

export function checkSecret(value: string | undefined, advice: string): string {
  const secret = value?.trim() ?? "";
  if (Buffer.byteLength(secret) >= 32) return secret;
  const fault = secret ? "is shorter than 32 characters" : "is missing";
  throw new PluginError("invalid_settings", `the webhook secret ${fault}; ${advice}`);
}

/** The real clock and network. */
export function surroundings(signal: AbortSignal): Pick<Setup, "signal" | "sleep" | "fetch"> {
  return {
    signal,
    fetch: (input, init) => fetch(input, init),
    sleep: (seconds) =>
      new Promise((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal.removeEventListener("abort", wake);
          resolve();
        };
        const timer = setTimeout(wake, signal.aborted ? 0 : seconds * 1000);
        signal.addEventListener("abort", wake);
      }),
  };
}
