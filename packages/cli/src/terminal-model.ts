import { expandVariables } from "@hermes/host-hermes";
import { errorMessage, isRecord, PluginError } from "@hermes/plugin-sdk";
import type { HostServices } from "@hermes/plugin-sdk/host";
import { readHomeConfig } from "./home-config.ts";
import { readSecrets } from "./secrets.ts";

/** An OpenAI-compatible API. */
interface Endpoint {
  url: string;
  name: unknown;
  key: unknown;
}

/** `MODEL_URL`, or else the home's own endpoint. Only Hermes can log in to other providers. */
async function endpointOf(home: string, plugin: string): Promise<Endpoint> {
  const variables = readSecrets(home);
  const { MODEL_URL, MODEL_NAME, MODEL_KEY } = variables;
  if (MODEL_URL) return { url: MODEL_URL, name: MODEL_NAME, key: MODEL_KEY };
  const { model } = (await readHomeConfig(home)).written;
  const own = isRecord(model) ? expandVariables(model, variables) : {};
  const { provider = "custom", api_mode = "chat_completions", base_url: url } = own;
  if (provider === "custom" && api_mode === "chat_completions" && url && typeof url === "string")
    return { url, name: own.default, key: own.api_key ?? MODEL_KEY };
  throw new PluginError(
    "unavailable",
    `this command cannot reach the home's model; run it through Hermes, as "hermes ${plugin} …" or in a chat, or set MODEL_URL to an OpenAI-compatible endpoint, with MODEL_NAME and MODEL_KEY if it needs them`,
  );
}

/** The model that a command typed in a terminal may call. */
export function terminalModel(home: string): HostServices["model"] {
  return async ({ instructions, input, maxTokens, timeoutSeconds, jsonSchema }, { plugin }) => {
    const { url, name, key } = await endpointOf(home, plugin);
    const shape = jsonSchema ? `\n\nAnswer with JSON that fits: ${JSON.stringify(jsonSchema)}` : "";
    const messages = [
      { role: "system", content: instructions + shape },
      { role: "user", content: input },
    ];
    const failed = (reason: string): never => {
      throw new PluginError("unavailable", `${reason}; check MODEL_URL, or model in config.yaml`);
    };
    const response = await fetch(`${url.replace(/\/+$/, "")}/chat/completions`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(key ? { authorization: `Bearer ${key}` } : {}),
      },
      body: JSON.stringify({ model: name, messages, max_tokens: maxTokens }),
      signal: AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000)),
    }).catch((error) => failed(`the model did not answer (${errorMessage(error.cause ?? error)})`));
    if (!response.ok) failed(`the model's endpoint answered with status ${response.status}`);
    const body = await response.json().catch(() => undefined);
    const text: unknown = Object(body).choices?.[0]?.message?.content;
    return typeof text === "string" ? text : failed("the endpoint's answer held no text");
  };
}
