/** Stands in the place of a vendor for calls that a flat fee covers. */
export const SUBSCRIPTION = "subscription";
/** And for a model that runs on the user's own machines. */
export const OWN_SERVER = "own server";

// The price library takes any provider with "openai" in its name for OpenAI, and prices the
// subscription `openai-codex` at API rates. So it is only ever given ids from these tables.
const BY_PROVIDER: Record<string, string> = {
  "amazon-bedrock": "aws",
  anthropic: "anthropic",
  "anthropic-vertex": "google",
  arcee: "arcee",
  azure: "azure",
  "azure-foundry": "azure",
  "azure-openai-responses": "azure",
  baseten: "baseten",
  bedrock: "aws",
  cerebras: "cerebras",
  cohere: "cohere",
  deepseek: "deepseek",
  fireworks: "fireworks",
  gemini: "google",
  google: "google",
  "google-vertex": "google",
  groq: "groq",
  meta: "meta",
  "meta-ai": "meta",
  minimax: "minimax",
  "minimax-cn": "minimax",
  mistral: "mistral",
  moonshot: "moonshotai",
  moonshotai: "moonshotai",
  "moonshotai-cn": "moonshotai",
  nous: "nous",
  novita: "novita",
  openai: "openai",
  "openai-api": "openai",
  openrouter: "openrouter",
  perplexity: "perplexity",
  together: "together",
  togetherai: "together",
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
  "api.arcee.ai": "arcee",
  "api.meta.ai": "meta",
  "api.minimaxi.com": "minimax",
  "api.together.ai": "together",
  "aiplatform.googleapis.com": "google",
  "cognitiveservices.azure.com": "azure",
  "inference-api.nousresearch.com": "nous",
  "inference.baseten.co": "baseten",
  "services.ai.azure.com": "azure",
  "open.bigmodel.cn": "zhipuai",
  "openai.azure.com": "azure",
  "openrouter.ai": "openrouter",
  "chatgpt.com": SUBSCRIPTION,
  "githubcopilot.com": SUBSCRIPTION,
  "api.kimi.com": SUBSCRIPTION,
  "ollama.com": SUBSCRIPTION,
};

const SUBSCRIPTION_PROVIDERS = [
  /^(?:openai-codex|opencode-go|ollama-cloud)$/,
  /^(?:github-)?copilot(?:-acp|-proxy)?$/,
  /^google-(?:gemini-cli|antigravity|ai-ultra)$/,
  /^(?:kimi-(?:for-)?|zai-)coding(?:-cn)?$/,
  /^(?:minimax|qwen)-portal$|-oauth$/,
  /-(?:coding|token)?plan(?:-|$)/,
];

/** Plans have an address of their own, as in `/api/coding/paas` or `token-plan-sgp.…`. */
const PLAN_ADDRESS =
  /^(?:(?:coding|token-plan)[\w.-]*\.(?:aliyuncs|xiaomimimo|qwencloudapi|qianwenaiapi)\.com\/|opencode\.ai\/(?:zen|inference)\/go\b|api\.stepfun\.(?:ai|com)\/step_plan\b)/;

// `custom` is not among them: a proxy for a paid provider runs on localhost just as well.
const MODEL_SERVER = /^(?:ollama|lm-?studio|llama-?cpp|vllm|sglang)$/;
const PRIVATE_HOST =
  /^(?:(?:127|10|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.[\d.]+|\[::1\]|[\w-]*|.+\.(?:local|lan|internal))$/;

/** The vendors that the price library has a list for. */
export const LISTED_VENDORS = new Set(
  [...Object.values(BY_PROVIDER), ...Object.values(BY_DOMAIN)].filter(
    (vendor) => vendor !== SUBSCRIPTION && vendor !== "nous",
  ),
);

function vendorAt({ hostname, pathname }: Pick<URL, "hostname" | "pathname">): string | undefined {
  if (PLAN_ADDRESS.test(hostname + pathname)) return SUBSCRIPTION;
  if (/^bedrock-runtime\.[\w-]+\.amazonaws\.com$/.test(hostname)) return "aws";
  // Vertex puts its region before the name, with a hyphen.
  const domains = `.${hostname}`.replace("-aiplatform.", ".aiplatform.");
  const vendor = Object.entries(BY_DOMAIN).find(([domain]) => domains.endsWith(`.${domain}`))?.[1];
  return vendor && /\/coding(?:\/|$)/.test(pathname) ? SUBSCRIPTION : vendor;
}

function findBilling(provider: string, baseUrl: string): string {
  // The AI SDK names a provider with its API, as in `openai.responses`.
  const [name = ""] = provider.toLowerCase().replace("llama.cpp", "llamacpp").split(".");
  const address = URL.canParse(baseUrl) ? new URL(baseUrl) : { hostname: "", pathname: "" };
  const vendor = vendorAt(address);
  const isPlan = SUBSCRIPTION_PROVIDERS.some((pattern) => pattern.test(name));
  // Hermes serves Moonshot's pay-as-you-go keys under the name of its coding plan too.
  if (isPlan && vendor !== "moonshotai") return SUBSCRIPTION;
  if (MODEL_SERVER.test(name) && PRIVATE_HOST.test(address.hostname)) return OWN_SERVER;
  return vendor ?? (Object.hasOwn(BY_PROVIDER, name) ? BY_PROVIDER[name] : undefined) ?? "";
}

// Most calls go where the one before went, and parsing an address is slow.
let latest = { provider: "", baseUrl: "", billing: "" };

/**
 * Whose price list applies: a vendor, `SUBSCRIPTION`, `OWN_SERVER`, or "" if unknown. It is settled
 * when the call is recorded, so that the address, which can be private, is never stored.
 */
export function billingOf(provider: string, baseUrl = ""): string {
  if (provider !== latest.provider || baseUrl !== latest.baseUrl) {
    latest = { provider, baseUrl, billing: findBilling(provider, baseUrl) };
  }
  return latest.billing;
}
