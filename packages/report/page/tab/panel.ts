import { type Child, element, fill } from "../dom.ts";

/** Arrow keys pass through every choice on their way, and each request starts a process. */
const SETTLING_MS = 150;

export function button(text: string, press: () => void): HTMLElement {
  const node = element("button", { type: "button", class: "button" }, text);
  node.addEventListener("click", press);
  return node;
}

/** What stands where there is nothing else to show. */
export function message(title: string, ...rest: Child[]): HTMLElement {
  return element("div", { class: "message" }, element("strong", {}, title), ...rest);
}

/** An area that shows the answer to its latest request, and until then dims what it holds. */
export class Panel {
  readonly element: HTMLElement;
  #latest = 0;

  constructor(className: string) {
    this.element = element("div", { class: `panel ${className}`, tabindex: "-1" });
  }

  /** Resolves to whether it now shows a failure. */
  async load<T>(request: () => Promise<T>, render: (answer: T) => Child[]): Promise<boolean> {
    const own = ++this.#latest;
    this.element.ariaBusy = "true";
    if (this.element.childElementCount > 0) {
      await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
    } else fill(this.element, element("p", { class: "loading" }, "Reading the ledgers…"));
    if (own !== this.#latest) return false;
    try {
      const answer = await request();
      if (own === this.#latest) this.#show(...render(answer));
      return false;
    } catch (error) {
      if (own === this.#latest) this.#fail(error as Error, () => this.load(request, render));
      return own === this.#latest;
    }
  }

  #show(...children: Child[]): void {
    fill(this.element, ...children);
    this.element.ariaBusy = "false";
  }

  #fail(error: Error, retry: () => void): void {
    const again = button("Try again", () => {
      // The keyboard's place would otherwise be lost with this button.
      this.element.focus();
      fill(this.element);
      retry();
    });
    const alert = message("This could not be loaded", element("p", {}, error.message), again);
    alert.role = "alert";
    this.#show(alert);
  }
}
