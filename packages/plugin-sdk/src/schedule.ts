import { Cron } from "croner";

/** Work at set times, in the home's time zone. Each time runs once, in one process. */
export interface Schedule<C, Settings = never> {
  /** A cron expression, or a function that takes one from the settings. `off` or none stops it. */
  cron: string | ((settings: Settings) => string | undefined);
  /** For the disclosure. */
  description?: string;
  /** The times that were missed while nothing ran are made up by one run. */
  run(ctx: C & ScheduleExtras): void | Promise<void>;
}

/** Added to `ctx` in a schedule. */
export interface ScheduleExtras {
  /** The time that this run stands for, in epoch seconds. After downtime, the first one missed. */
  readonly due: number;
}

/** The expression in force, or `undefined` if the schedule is off. */
export function cronOf(
  { cron }: Pick<Schedule<never>, "cron">,
  settings: unknown,
): string | undefined {
  const expression = (typeof cron === "function" ? cron(settings as never) : cron) || "";
  return /^\s*(?:off)?\s*$/i.test(expression) ? undefined : expression.trim();
}

/** The first time after `after`, in epoch seconds. `undefined` for an expression that has none. */
export function nextTime(cron: string, after: number, timeZone?: string): number | undefined {
  // The library would take anything with a colon for a date.
  if (cron.includes(":")) return undefined;
  try {
    const next = new Cron(cron, { timezone: timeZone }).nextRun(new Date(after * 1000));
    return next ? next.getTime() / 1000 : undefined;
  } catch {
    return undefined;
  }
}

export function cronFault(name: string, cron: string | undefined): string | undefined {
  if (cron === undefined || nextTime(cron, Date.now() / 1000) !== undefined) return undefined;
  return `the schedule ${name} never runs at "${cron}"; give a minute, hour, day, month and weekday, such as "0 8 * * *"`;
}
