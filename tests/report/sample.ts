// Generated rows for the report's tests and its picture. Nothing here was recorded from real use.
import type { Home } from "../hosts/support/home.ts";

/** Noon in Berlin, three days after the clocks went back on 2026-10-25. */
export const NOW = Date.parse("2026-10-28T11:00:00Z") / 1000;
export const DAY = 86_400;
export const CLOCK = ["--now", String(NOW), "--tz", "Europe/Berlin"];

const FILES = {
  "usage-ledger": "usage.jsonl",
  "error-ledger": "errors.jsonl",
  "stream-speed": "streams.jsonl",
  "stop-ledger": "stops.jsonl",
  "reaction-ledger": "reactions.jsonl",
  "tool-ledger": "steps.jsonl",
};

export const plugins = (...names: string[]): string[] =>
  names.flatMap((name) => ["--plugin", name]);
export const SAMPLE_PLUGINS = plugins(
  "usage-ledger",
  "error-ledger",
  "stream-speed",
  "stop-ledger",
);

export function writeRows(
  home: Home,
  ledger: keyof typeof FILES,
  rows: object[],
  profile?: string,
): void {
  const folder = `${profile ? `profiles/${profile}/` : ""}plugin-data/${ledger}`;
  home.write(`${folder}/${FILES[ledger]}`, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

let calls = 0;

/** A main-loop call. With `PRICES`, model `a` costs exactly one cent. */
export function call(ts: number, model = "a", rest: object = {}): object {
  const id = (++calls).toString(16).padStart(12, "0");
  const tokens = { has_usage: true, input_tokens: 1000, output_tokens: 100 };
  return {
    ts,
    call: id,
    platform: "telegram",
    task: "main",
    provider: "custom",
    model,
    ...tokens,
    ...rest,
  };
}

export function stream(ts: number, model: string, ttft_s: number, chars = 200): object {
  return { ts, model, provider: "custom", ttft_s, duration_s: ttft_s + 2, chars, finished: true };
}

const MODELS = [
  { model: "sample-large", input: 3, output: 15, fails: 0.02, seconds: 1.6, chars: 380 },
  { model: "sample-medium", input: 1, output: 5, fails: 0.09, seconds: 0.9, chars: 610 },
  { model: "sample-small", input: 0.2, output: 0.8, fails: 0.01, seconds: 0.4, chars: 1150 },
];

export function setPrices(home: Home): void {
  const prices = [
    { model: "a", input: 9, output: 10 },
    ...MODELS.map(({ model, input, output }) => ({ model, input, output })),
  ];
  home.configure({ plugins: { entries: { "usage-ledger": { settings: { prices } } } } });
}

const hashOf = (value: number): string => value.toString(16).padStart(12, "0");
const user = (name: string, id: number) => ({ user: hashOf(id), user_name: name });
const job = (name: string, id: number) => ({ job: hashOf(id), job_name: name });
const SPENDERS = [
  ...Array.from({ length: 5 }, () => user("sample-owner", 1)),
  ...Array.from({ length: 2 }, () => user("sample-guest", 2)),
  ...Array.from({ length: 2 }, () => job("sample-briefing", 3)),
  job("sample-inbox", 4),
];

/** Seventy days until `now` in four ledgers, the same on every run. */
export function writeSample(home: Home, now = NOW): void {
  let seed = 7;
  const random = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const oneOf = <T>(values: T[]): T => values[Math.floor(random() * values.length)] as T;
  const [usage, errors, streams, stops]: object[][] = [[], [], [], []];
  for (
    let ts = now - 70 * DAY;
    ts < now;
    ts += Math.round(random() * (Math.floor(ts / DAY + 5) % 7 < 2 ? 7000 : 2800))
  ) {
    const { model, fails, seconds, chars } = oneOf(MODELS);
    const platform = oneOf(["telegram", "telegram", "cli", "discord"]);
    const task = oneOf(["main", "main", "main", "compression"]);
    const tokens = {
      input_tokens: Math.round(random() * 40_000),
      output_tokens: Math.round(random() * 1500),
    };
    usage.push(
      call(ts, model, { platform, task, ...tokens, ...SPENDERS[usage.length % SPENDERS.length] }),
    );
    if (task !== "main") continue;
    streams.push(
      stream(ts, model, seconds * (0.5 + random()), Math.round(chars * (0.5 + random()))),
    );
    const cause = oneOf([
      { reason: "rate_limit", status: 429 },
      { reason: "overloaded", status: 529 },
    ]);
    if (random() < fails) errors.push({ ts, model, provider: "custom", retryable: true, ...cause });
    if (random() < 0.04) stops.push({ ts, platform, cause: "stop", session: platform });
  }
  setPrices(home);
  writeRows(home, "usage-ledger", usage);
  writeRows(home, "error-ledger", errors);
  writeRows(home, "stream-speed", streams);
  writeRows(home, "stop-ledger", stops);
}

type Step = [kind: string, name: string, seconds: number, rest?: object];

const FAILED = { status: "failed" };
const TURNS: Step[][] = [
  [["model", "sample-small", 1.4]],
  [
    ["model", "sample-medium", 0.6, { ...FAILED, detail: "429 rate_limit" }],
    ["model", "sample-medium", 2.2],
    ["tool", "read_file", 0.1],
    ["model", "sample-medium", 3.1],
  ],
  [
    ["model", "sample-large", 2.4],
    ["tool", "web_search", 1.8],
    ["model", "sample-large", 3.1],
    ["approval", "recursive delete", 6.5],
    ["tool", "terminal", 12],
    ["tool", "read_file", 0.2, FAILED],
    ["model", "sample-large", 4.3],
  ],
];

/** A turn an hour for tool-ledger, of three shapes. The last has a slow tool and a failed one. */
export function writeTurns(home: Home, now = NOW, count = 30): void {
  const rows = Array.from({ length: count }, (_, at) => {
    let ts = now - (count - at - 0.5) * 3600;
    const turn = { turn: hashOf(at + 1), platform: "telegram" };
    const start = { ts, ...turn, kind: "start" };
    const steps = (TURNS[at % TURNS.length] as Step[]).map(([kind, name, duration_s, rest]) => {
      ts += duration_s;
      return { ts, ...turn, kind, name, duration_s, ...rest };
    });
    return [start, ...steps, { ts: ts + 0.2, ...turn, kind: "end" }];
  });
  writeRows(home, "tool-ledger", rows.flat());
}

/** A call every half hour, from two days before the 25-hour day until `NOW`. */
export function writeClockChange(home: Home): void {
  const start = Date.parse("2026-10-22T22:00:00Z") / 1000;
  setPrices(home);
  writeRows(
    home,
    "usage-ledger",
    Array.from({ length: (NOW - start) / 1800 }, (_, at) => call(start + at * 1800)),
  );
}

export const HOSTILE_LABELS = [
  "</script><script>document.title='ran'</script>",
  "<img src=x onerror=document.title='ran'>",
  "<!--<script>",
  "$& $` &amp; \"'",
  "__proto__",
];
