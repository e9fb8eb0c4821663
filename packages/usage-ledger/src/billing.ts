/** Stands in the place of a vendor for calls that a flat fee covers. */
export const SUBSCRIPTION = "subscription";

// The price library takes any provider with "openai" in its name for OpenAI, and prices the
// subscription `openai-codex` at API rates. So it is only ever given ids from these tables.
const BY_PROVIDER: Record<string, string> = {
  anthropic: "anthropic",
  arcee: "arcee",
  azure: "azure",
  "azure-foundry": "azure",
  bedrock: "aws",
  cerebras: "cerebras",
  cohere: "cohere",
  deepseek: "deepseek",
  fireworks: "fireworks",
  gemini: "google",
  google: "google",
  groq: "groq",
  "meta-ai": "meta",
  minimax: "minimax",
  "minimax-cn": "minimax",
  mistral: "mistral",
  moonshot: "moonshotai",
  moonshotai: "moonshotai",
  novita: "novita",
  openai: "openai",
  "openai-api": "openai",
  openrouter: "openrouter",
  perplexity: "perplexity",
  together: "together",
  vertex: "google",
  xai: "x-ai",
  zai: "zai",
};

const BY_DOMAIN: Record<string, string> = {
  "api.anthropic.com": "anthropic",
  "api.cerebras.ai": "cerebras",
  "api.cohere.com": "cohere",
  "api.deepseek.com": "deepseek",
  "api.fireworks.ai": "fireworks",
  "api.groq.com": "groq",
  "api.minimax.io": "minimax",
  "api.mistral.ai": "mistral",
  "api.moonshot.ai": "moonshotai",
  "api.moonshot.cn": "moonshotai",
  "api.novita.ai": "novita",
  "api.openai.com": "openai",
  "api.perplexity.ai": "perplexity",
  "api.together.xyz": "together",
  "api.x.ai": "x-ai",
  "api.z.ai": "zai",
  "generativelanguage.googleapis.com": "google",
  "open.bigmodel.cn": "zhipuai",
  "openai.azure.com": "azure",
  "openrouter.ai": "openrouter",
  "chatgpt.com": SUBSCRIPTION,
  "githubcopilot.com": SUBSCRIPTION,
};

const SUBSCRIPTION_PROVIDER =
  /^(?:openai-codex|(?:github-)?copilot(?:-acp)?|opencode-go|ollama-cloud|google-gemini-cli|kimi-coding(?:-cn)?|.+-oauth|.+-(?:coding|token)-plan(?:-cn)?)$/;

/** Every vendor that a row can name. */
export const VENDORS = new Set([...Object.values(BY_PROVIDER), ...Object.values(BY_DOMAIN)]);

function vendorAt(baseUrl: string): string | undefined {
  if (!URL.canParse(baseUrl)) return undefined;
  const { hostname, pathname } = new URL(baseUrl);
  const vendor = Object.entries(BY_DOMAIN).find(([domain]) =>
    `.${hostname}`.endsWith(`.${domain}`),
  )?.[1];
  return vendor && pathname.includes("/coding/") ? SUBSCRIPTION : vendor;
}

function findBilling(provider: string, baseUrl: string): string {
  // The AI SDK names a provider with its API, as in `openai.responses`.
  const [name = ""] = provider.toLowerCase().split(".");
  const vendor = vendorAt(baseUrl);
  // Hermes serves Moonshot's pay-as-you-go keys under the name of its coding plan too.
  if (SUBSCRIPTION_PROVIDER.test(name) && vendor !== "moonshotai") return SUBSCRIPTION;
  return vendor ?? (Object.hasOwn(BY_PROVIDER, name) ? BY_PROVIDER[name] : undefined) ?? "";
}

// Most calls go where the one before went, and parsing an address is slow.
let latest = { provider: "", baseUrl: "", billing: "" };

/**
 * Whose price list applies: a vendor, `SUBSCRIPTION`, or "" if unknown. It is settled when the
 * call is recorded, so that the address, which can be private, is never stored.
 */
export function billingOf(provider: string, baseUrl = ""): string {
  if (provider !== latest.provider || baseUrl !== latest.baseUrl) {
    latest = { provider, baseUrl, billing: findBilling(provider, baseUrl) };
  }
  return latest.billing;
}
