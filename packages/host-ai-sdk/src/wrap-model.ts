import { type EmbeddedHost, SKILL_VIEW } from "@hermes/plugin-sdk/host";
import { wrapLanguageModel } from "ai";
import { Attempt } from "./attempt.ts";
import type { Turns } from "./progress.ts";
import type { CallOptions, Generated, Prompt, WrappedModel } from "./provider.ts";
import { watchStream } from "./watch-stream.ts";

/** Some providers take only one system message, so the section joins the application's own. */
function withSection(prompt: Prompt, section: string): Prompt {
  if (section === "") return prompt;
  const [first, ...rest] = prompt;
  if (first?.role !== "system") return [{ role: "system", content: section }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${section}` }, ...rest];
}

function withContext(prompt: Prompt, context: string | undefined): Prompt {
  const index = prompt.findLastIndex(({ role }) => role === "user");
  const message = prompt[index];
  if (!context || message?.role !== "user") return prompt;
  const last = message.content.at(-1);
  const content =
    last?.type === "text"
      ? message.content.with(-1, { ...last, text: `${last.text}\n\n${context}` })
      : [...message.content, { type: "text" as const, text: context }];
  return prompt.with(index, { ...message, content });
}

function withText(content: Generated["content"], text: string): Generated["content"] {
  return [...content.filter(({ type }) => type !== "text"), { type: "text", text }];
}

export function wrapModel(host: EmbeddedHost, turns: Turns, model: WrappedModel): WrappedModel {
  const mayTransform = host.dispatcher.plugins.some(({ decisions }) =>
    decisions.some(({ hook }) => hook === "transform_llm_output"),
  );

  async function send<Result>(
    given: CallOptions,
    streaming: boolean,
    request: (options: CallOptions) => PromiseLike<Result>,
  ): Promise<{ result: Result; attempt: Attempt; owned: boolean }> {
    const progress = await turns.forModelCall(given.prompt, model.modelId);
    const skills = given.tools?.some(({ name }) => name === SKILL_VIEW.name) ?? false;
    const section = await host.systemPrompt({ skills });
    const prompt = withContext(withSection(given.prompt, section), progress.context);
    const options = { ...given, prompt };
    const attempt = new Attempt(turns, progress, { model, options, streaming });
    try {
      return { result: await request(options), attempt, owned: progress.owned };
    } catch (error) {
      attempt.failed(error, given.prompt);
      throw error;
    }
  }

  return wrapLanguageModel({
    model,
    middleware: {
      specificationVersion: "v3",
      async wrapGenerate({ params }) {
        const { result, attempt } = await send(params, false, (each) => model.doGenerate(each));
        attempt.see({ type: "response-metadata", modelId: result.response?.modelId });
        for (const part of result.content) attempt.see(part);
        const text = await attempt.succeeded(result);
        if (text === attempt.text) return result;
        return { ...result, content: withText(result.content, text) };
      },
      async wrapStream({ params }) {
        const { result, attempt, owned } = await send(params, true, (each) => model.doStream(each));
        return { ...result, stream: watchStream(result.stream, attempt, owned && mayTransform) };
      },
    },
  });
}
