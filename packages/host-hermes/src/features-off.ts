import type { Dispatcher } from "@hermes/plugin-sdk/host";

/** Something that the bridge cannot do, because a private member of Hermes has changed. */
export interface FeatureOff {
  feature: string;
  /** The member's name. */
  missing: string;
}

export const FEATURES_OFF_NOTICE = "hermes-features-off";

function describeFeaturesOff(off: readonly FeatureOff[]): string {
  const list = off.map(({ feature, missing }) => `${feature} (it needs ${missing})`).join("; ");
  return `Hermes has changed, so this is off for all these plugins: ${list}. Run hermes-plugins update, or go back to the earlier Hermes`;
}

/** A notice belongs to one plugin, and the owner needs only one, so the first carries it. */
export function noticeFeaturesOff(
  dispatcher: Dispatcher,
  plugins: string[],
  off: readonly FeatureOff[],
): void {
  for (const [index, plugin] of plugins.toSorted().entries()) {
    const text = index === 0 && off.length > 0 ? describeFeaturesOff(off) : undefined;
    dispatcher.notice(plugin, FEATURES_OFF_NOTICE, text);
  }
}
