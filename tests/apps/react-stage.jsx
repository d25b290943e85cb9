import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { fault, hasClock, scene, stage } from "./stage.js";

/** Like `useState`, but with a handler in place of the setter, broken as the page asks. */
export function useFaulty(initial) {
  const [shown, setShown] = useState(initial);
  const [, setUnshown] = useState(initial);
  const handlers = {
    none: (value) => setShown(value),
    unwired: undefined,
    idle: () => {},
    unrendered: (value) => setUnshown(value),
    throws(value) {
      throw new Error(`Cannot set ${value}`);
    },
  };
  return [shown, handlers[fault]];
}

/** The clock's state is above the scene, so each tick renders the scene again. */
function App({ Scene }) {
  const [time, setTime] = useState(0);
  useEffect(() => {
    if (!hasClock) return;
    const timer = setInterval(() => setTime(Date.now()), 100);
    return () => clearInterval(timer);
  }, []);
  return (
    <>
      {hasClock && <p>Time {time}</p>}
      <Scene />
    </>
  );
}

export function show(scenes) {
  createRoot(stage).render(<App Scene={scenes[scene]} />);
}
