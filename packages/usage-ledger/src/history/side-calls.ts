import { errorMessage, perLoad } from "@hermes/plugin-sdk";
import type { UsageContext } from "../budget-state.ts";
import { ledger } from "../ledger.ts";
import { record } from "../record.ts";
import { callOf, importUnlessDone, takeSnapshot } from "./import.ts";
import { alone, readProgress, saveProgress } from "./progress.ts";
import { SLACK_SECONDS, Unrecorded } from "./unrecorded.ts";

const NOTICE = "side calls";
const AFTER_A_CALL_SECONDS = 120;

/** Such a host books side calls, but tells no plugin of them. */
const onlyBooksThem = (ctx: UsageContext): boolean =>
  ctx.usage.history !== undefined && !ctx.host.has("post_auxiliary_call");

async function addBookedSince(ctx: UsageContext): Promise<void> {
  const progress = await readProgress(ctx);
  const snapshot = progress && (await takeSnapshot(ctx));
  if (!snapshot) return;
  const { at, cleared_at = 0 } = progress;
  const changed = snapshot.entries.filter(
    ({ is_main_loop, first_at, last_at }) =>
      !is_main_loop && last_at > at - SLACK_SECONDS && first_at > cleared_at,
  );
  if (changed.length > 0) {
    const unrecorded = new Unrecorded(changed);
    const first = changed.reduce((time, { first_at }) => Math.min(time, first_at), Infinity);
    const window = { label: NOTICE, from: first - SLACK_SECONDS };
    await ledger.scan(ctx, window, (row) => unrecorded.subtract(row), { everyone: true });
    for (const entry of unrecorded.remaining())
      await record(ctx, callOf(entry, ctx.settings.names));
    await ledger.flush(ctx);
  }
  await saveProgress(ctx, { ...progress, at: snapshot.at });
}

/** Copies new side calls from the books of a host that does not report them. It never rejects. */
export async function catchUpOnSideCalls(ctx: UsageContext): Promise<void> {
  if (!onlyBooksThem(ctx)) return;
  // A new home has no books at its first start.
  await importUnlessDone(ctx);
  try {
    if (await readProgress(ctx)) await alone(ctx, () => addBookedSince(ctx));
    ctx.notice(NOTICE, undefined);
  } catch (error) {
    ctx.notice(NOTICE, `Recent side calls are missing from /spend: ${errorMessage(error)}.`);
  }
}

const timerOf = perLoad(() => ({ isSet: false }));

/** So that caps, budgets and other plugins see a turn's side calls without anyone's `/spend`. */
export function catchUpSoon(ctx: UsageContext): void {
  const timer = timerOf(ctx);
  if (timer.isSet || !onlyBooksThem(ctx)) return;
  timer.isSet = true;
  ctx.after(AFTER_A_CALL_SECONDS, () => {
    timer.isSet = false;
    return catchUpOnSideCalls(ctx);
  });
}
