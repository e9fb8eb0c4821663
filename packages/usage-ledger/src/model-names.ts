import { OWN_SERVER } from "./billing.ts";
import { family } from "./price-list.ts";
import type { Row } from "./row.ts";

const MOST_PAIRS = 2000;
/** These choose among a router's providers, and are not a model with a price of its own. */
const ROUTING_SUFFIX = /:(?:nitro|floor|exacto|online)$/;

/** A free variant, or a model on the user's own server. Ollama passes `cloud` models on. */
export function isFree({ billing, provider, model }: Row): boolean {
  if (billing === OWN_SERVER) return !/[:-]cloud$/.test(model);
  if (!model.endsWith("free")) return false;
  const isRouter =
    billing === "openrouter" || billing === "nous" || /^(?:kilo|opencode)/.test(provider);
  return isRouter && /[:/-]free$/.test(model);
}

function chooseNames({ billing, model, response_model: answered }: Row): string[] {
  const asked = [...new Set([model, model.replace(ROUTING_SUFFIX, "")])];
  if (answered === "") return asked;
  // A deployment can have any name, that of another model included.
  if (billing === "azure") return [answered];
  // The response leaves out Bedrock's region, and variants such as `-fast`, which set the price.
  const [whole, part] = [family(model), family(answered)];
  const isMoreExact = billing === "aws" || (whole !== part && whole.includes(part));
  return isMoreExact ? [...asked, answered] : [answered, ...asked];
}

const chosen = new Map<string, Pick<Row, "billing" | "response_model"> & { names: string[] }>();

/** The names under which a call's price may be listed, best first. */
export function namesOf(row: Row): readonly string[] {
  const { billing, model, response_model } = row;
  const known = chosen.get(model);
  if (known?.billing === billing && known.response_model === response_model) return known.names;
  if (chosen.size >= MOST_PAIRS) chosen.clear();
  const names = chooseNames(row);
  chosen.set(model, { billing, response_model, names });
  return names;
}
