// For a page that only needs to stay current.

import { keepFresh, refresh } from "./live.js";

keepFresh();
// An edit to the source is no event, and happens in another window.
addEventListener("focus", refresh);
