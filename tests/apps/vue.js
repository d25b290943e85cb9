// This build has the template compiler.
import { createApp, ref } from "vue/dist/vue.esm-browser.prod.js";
import { fault, hasClock, scene, stage } from "./stage.js";

const button = fault === "unwired" ? "<button>Go</button>" : "<button @click='press'>Go</button>";
const scenes = {
  show: `${button}<p v-show="open">Details</p>`,
  transition: `${button}<Transition><p v-if="open">Details</p></Transition>`,
  field: `<input aria-label="Go" v-model="text"><p>Hello {{ text }}</p>`,
  // Each key renders again, which puts the bound value back.
  oneWayField: `<input aria-label="Go" :value="text" :data-keys="keys" @input="keys++">`,
};
document.head.appendChild(document.createElement("style")).textContent =
  ".v-enter-active { transition: opacity .4s } .v-enter-from { opacity: 0 }";

createApp({
  template: (hasClock ? "<p>Time {{ time }}</p>" : "") + scenes[scene],
  setup() {
    const [open, unshown, text, time] = [ref(false), ref(false), ref(""), ref(0)];
    if (hasClock) setInterval(() => (time.value = Date.now()), 100);
    function press() {
      if (fault === "throws") throw new Error("Cannot open");
      (fault === "unrendered" ? unshown : open).value = true;
    }
    return { open, text, time, press, keys: ref(0) };
  },
}).mount(stage);
