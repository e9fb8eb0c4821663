import { errorMessage } from "@hermes/plugin-sdk";
import type { Lease } from "@hermes/plugin-sdk/storage";
import { type Publisher, Readings } from "../counting/readings.ts";
import type { Problems } from "../problems.ts";
import type { ExportContext } from "../settings.ts";

const RETRY_SECONDS = 15;

export type Close = () => Promise<void>;

export interface Supplies {
  ctx: ExportContext;
  readings: Readings;
  problems: Problems;
}

export interface OutletPlan extends Publisher {
  /** Starts the message that says why it did not open. */
  failure: string;
  /** How long another instance must wait after this one has closed, lest both be counted. */
  handoverSeconds: number;
  open(supplies: Supplies): Promise<Close>;
}

/** One way out. Of a home's processes one has it open, and the others wait to take over. */
export class Outlet {
  readonly #plan: OutletPlan;
  readonly #supplies: Supplies;
  #lease: Lease | undefined;
  #close: Close | undefined;
  #opening: Promise<void> | undefined;

  constructor(ctx: ExportContext, problems: Problems, plan: OutletPlan) {
    this.#plan = plan;
    this.#supplies = { ctx, problems, readings: new Readings(ctx, problems, plan) };
  }

  /** Tries until it is open. */
  async open(): Promise<void> {
    const { ctx, problems } = this.#supplies;
    const { outlet, failure } = this.#plan;
    this.#opening = this.#tryToOpen().catch((error) =>
      problems.set(outlet, `${failure}: ${errorMessage(error)}.`),
    );
    await this.#opening;
    if (!this.#close) ctx.after(RETRY_SECONDS, () => this.open());
  }

  async close(): Promise<void> {
    await this.#opening;
    try {
      await this.#close?.();
      await this.#supplies.readings.close(this.#plan.handoverSeconds);
    } finally {
      await this.#lease?.release();
    }
  }

  async #tryToOpen(): Promise<void> {
    const { ctx, readings, problems } = this.#supplies;
    const { outlet, open } = this.#plan;
    try {
      this.#lease ??= await ctx.store.lease(`${outlet}-${readings.publisher}`);
      if (!this.#lease) return;
    } catch {
      // With the store away, the outlet can still say so.
    }
    this.#close = await open(this.#supplies);
    problems.set(outlet, undefined);
  }
}
