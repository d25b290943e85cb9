// A page chooses what an app shows with `<div id=app data-scene=.. data-fault=.. data-clock>`.
export const stage = document.getElementById("app");
export const { scene, fault } = stage.dataset;
export const hasClock = "clock" in stage.dataset;
