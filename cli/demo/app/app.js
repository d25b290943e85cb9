const toggle = document.getElementById("dark");
const theme = document.getElementById("theme");

toggle?.addEventListener("click", () => {
  const dark = document.documentElement.classList.toggle("dark");
  toggle.setAttribute("aria-checked", String(dark));
  theme?.replaceChildren(`The ${dark ? "dark" : "light"} theme is on.`);
});

// Export has no handler on purpose. It looks alive, with hover, press and focus styles, and does nothing.
