// Runs in Hermes' dashboard: registers a plugin's tab, and lends its page a `PageHost`.
import type { PageHost } from "@hermes/plugin-sdk";

declare const __HERMES_PLUGINS__: { register(name: string, component: () => unknown): void };
declare const __HERMES_PLUGIN_SDK__: {
  React: { createElement(tag: string, properties: object): unknown };
  hooks: {
    useEffect(effect: () => () => void, dependencies: []): void;
    useRef(initial: null): { current: HTMLElement };
  };
  fetchJSON<T>(path: string, options: RequestInit): Promise<T>;
};

const { React, hooks, fetchJSON } = __HERMES_PLUGIN_SDK__;
const ownUrl = new URL((document.currentScript as HTMLScriptElement).src);
/** Hermes serves this file as `/dashboard-plugins/<name>/index.js`. */
const plugin = ownUrl.pathname.split("/").at(-2) ?? "";

const THEME = {
  "--host-background": "var(--background-base)",
  "--host-text": "var(--midground-base)",
  "--host-radius": "var(--theme-radius)",
};

/** Hermes reports a refusal as `<status>: <body>`. */
function explain(error: unknown): Error {
  const [, status, body = ""] = /^(\d{3}): (.*)/s.exec((error as Error).message) ?? [];
  if (!status) return new Error("The dashboard did not answer. Check that it is still running.");
  if (status === "404") {
    return new Error(
      `The dashboard does not serve ${plugin}. If it is installed, restart the dashboard.`,
    );
  }
  try {
    return new Error(JSON.parse(body).detail);
  } catch {
    return new Error(`The dashboard answered with status ${status}. Its log has the cause.`);
  }
}

/** Hermes' themes do not say whether they are light or dark. */
function colourScheme(): string {
  const background = getComputedStyle(document.documentElement).getPropertyValue(
    "--background-base",
  );
  const pixel = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  pixel.fillStyle = background;
  pixel.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = pixel.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 128 ? "light" : "dark";
}

function onThemeChange(listener: () => void, signal: AbortSignal): void {
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ["style"] });
  signal.addEventListener("abort", () => observer.disconnect());
}

function hostFor(signal: AbortSignal): PageHost {
  const get = <T>(route: string, parameters: Record<string, string>): Promise<T> =>
    fetchJSON<T>(`/api/plugins/${plugin}/${route}?${new URLSearchParams(parameters)}`, {
      signal,
    }).catch((error) => Promise.reject(explain(error)));
  // The dashboard's own profile switch keeps its choice in the address.
  const managed = (): string => new URLSearchParams(location.search).get("profile") ?? "";
  return {
    signal,
    request: (query, profile = managed()) => get("data", { profile, query: JSON.stringify(query) }),
    async profiles() {
      const { names, current } = await get<{ names: string[]; current: string }>("profiles", {});
      return { names, current: names.includes(managed()) ? managed() : current };
    },
    onThemeChange: (listener) => onThemeChange(listener, signal),
  };
}

async function show(holder: HTMLElement, signal: AbortSignal): Promise<void> {
  const { default: mount } = await import(new URL("page.js", ownUrl).href);
  if (signal.aborted) return;
  const setScheme = (): void => holder.style.setProperty("color-scheme", colourScheme());
  setScheme();
  onThemeChange(setScheme, signal);
  // The shadow root keeps the dashboard's styles and the page's apart.
  const frame = holder.appendChild(document.createElement("div"));
  signal.addEventListener("abort", () => frame.remove());
  await mount(frame.attachShadow({ mode: "open" }), hostFor(signal));
}

__HERMES_PLUGINS__.register(plugin, function Tab(): unknown {
  const holder = hooks.useRef(null);
  hooks.useEffect(() => {
    const [element, leaving] = [holder.current, new AbortController()];
    show(element, leaving.signal).catch((error: Error) => {
      element.role = "alert";
      element.textContent = `This tab did not start (${error.message}). Reload the page, or run hermes-plugins doctor.`;
    });
    return () => leaving.abort();
  }, []);
  return React.createElement("div", { ref: holder, style: THEME });
});
