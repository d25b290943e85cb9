// The browser's own functions, taken before any page script can replace them, and the means to watch calls to them.
//
// A hook is a Proxy, so it keeps the original's name, length and native `toString`.

export const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
export const { stringify } = JSON;
export const now = performance.now.bind(performance);
export const styleOf = getComputedStyle.bind(window);
export const nextFrame = requestAnimationFrame.bind(window);
export const NativePromise = Promise;
/** Globals by name, including those that TypeScript's library does not know. */
export const globals = /** @type {Record<string, any>} */ (/** @type {unknown} */ (window));

/** A sandboxed frame that may not run scripts. The driver can still ask it things, but no callback is ever called. */
export const scriptless = matchMedia("(scripting: none)").matches;

const nativeThen = Promise.prototype.then;
const { addEventListener: nativeListen, removeEventListener: nativeUnlisten } = EventTarget.prototype;
const postTask = globals.scheduler.postTask.bind(globals.scheduler);

/** @typedef {(...args: any[]) => any} AnyFunction */

/**
 * @param {EventTarget} target
 * @param {string} type
 * @param {(event: any) => void} listener
 * @param {boolean} [capture]
 * @returns {() => void} removes the listener
 */
export function listen(target, type, listener, capture = true) {
  apply(nativeListen, target, [type, listener, { capture, passive: type === "wheel" }]);
  return () => apply(nativeUnlisten, target, [type, listener, capture]);
}

/**
 * @param {Promise<any>} promise
 * @param {AnyFunction} fulfilled
 * @param {AnyFunction} rejected
 * @returns {Promise<any>}
 */
export function whenSettled(promise, fulfilled, rejected) {
  return apply(nativeThen, promise, [fulfilled, rejected]);
}

/**
 * Runs `task` in a task of its own, without using up one of the page's timer ids.
 * @param {() => void} task
 * @param {{delay?: number, priority?: string}} [options]
 */
export function later(task, options) {
  if (!scriptless) postTask(task, options);
}

/**
 * Resolves after the next frame has been rendered.
 * @param {number} [patience] in milliseconds, for a frame that is not being rendered
 * @returns {Promise<void>}
 */
export function rendered(patience = 100) {
  return new NativePromise((resolve) => {
    if (scriptless) return resolve();
    nextFrame(() => later(resolve, { priority: "user-blocking" }));
    later(resolve, { delay: patience });
  });
}

/**
 * Routes calls to the methods `names` of `owner` through `around`.
 * @param {any} owner
 * @param {string} names separated by spaces
 * @param {(original: AnyFunction, self: any, args: any[]) => any} around
 */
export function hook(owner, names, around) {
  for (const name of names.split(" ")) {
    const descriptor = owner && getOwnPropertyDescriptor(owner, name);
    if (typeof descriptor?.value === "function") {
      defineProperty(owner, name, { ...descriptor, value: new Proxy(descriptor.value, { apply: around }) });
    }
  }
}

/**
 * As `hook`, for the getters or setters of properties.
 * @param {any} owner
 * @param {string} names
 * @param {"get" | "set"} side
 * @param {(original: AnyFunction, self: any, args: any[]) => any} around
 */
export function hookAccessor(owner, names, side, around) {
  for (const name of names.split(" ")) {
    const descriptor = owner && getOwnPropertyDescriptor(owner, name);
    if (descriptor?.[side]) {
      defineProperty(owner, name, { ...descriptor, [side]: new Proxy(descriptor[side], { apply: around }) });
    }
  }
}

/**
 * Routes `new` of a global class through `around`.
 * @param {string} name
 * @param {(create: (args: any[]) => any, args: any[]) => any} around
 */
export function hookConstructor(name, around) {
  const Class = new Proxy(globals[name], {
    construct: (Native, args, newTarget) => around((given) => construct(Native, given, newTarget), args),
  });
  defineProperty(Class.prototype, "constructor", { value: Class });
  defineProperty(window, name, { value: Class });
}

/**
 * An `around` that calls the original and then tells `observer`.
 * @param {(self: any, args: any[], result: any) => void} observer
 * @returns {(original: AnyFunction, self: any, args: any[]) => any}
 */
export function after(observer) {
  return (original, self, args) => {
    const result = apply(original, self, args);
    observer(self, args, result);
    return result;
  };
}

/**
 * @param {string} name of a global class
 * @returns {any} its prototype, if this browser and context have it
 */
export function prototypeOf(name) {
  return globals[name]?.prototype;
}
