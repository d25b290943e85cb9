import { createBrowserRouter, Link, RouterProvider } from "react-router-dom";
import { show } from "./react-stage.jsx";
import { fault } from "./stage.js";

const missingChunk = "/chunk-of-an-old-release.js";
const link = (
  <Link to="/report" onClick={(event) => fault === "idle" && event.preventDefault()}>
    Go
  </Link>
);
const router = createBrowserRouter([
  { path: "/report", lazy: () => (fault === "missing" ? import(missingChunk) : import("./router-report.jsx")) },
  { path: "*", element: link },
]);

show({ link: () => <RouterProvider router={router} /> });
