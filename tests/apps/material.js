import "@material/web/button/filled-button.js";
import "@material/web/checkbox/checkbox.js";
import "@material/web/textfield/outlined-text-field.js";
import { fault, scene, stage } from "./stage.js";

const scenes = {
  button: "<md-filled-button>Go</md-filled-button>",
  checkbox: "<md-checkbox aria-label=Go></md-checkbox>",
  field: "<md-outlined-text-field label=Go></md-outlined-text-field>",
};
stage.innerHTML = `${scenes[scene]}<p role=status>Waiting</p>`;
const [control, status] = stage.children;

function press() {
  if (fault === "throws") throw new Error("Cannot finish");
  if (fault === "none") status.textContent = "Finished";
}

if (scene === "button" && fault !== "unwired") control.addEventListener("click", press);
if (fault === "refuses") control.addEventListener("click", (event) => event.preventDefault());
if (fault === "drops") control.addEventListener("input", () => (control.value = ""));
