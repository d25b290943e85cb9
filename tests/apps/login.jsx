// An account page behind a login. The session is a cookie and a stored token, and needs both.
import { useState } from "react";
import { createRoot } from "react-dom/client";

function hasSession() {
  const token = localStorage.getItem("token");
  return token !== null && document.cookie.split("; ").includes(`session=${token}`);
}

function SignIn({ onAccepted }) {
  const [refused, setRefused] = useState(false);
  function submit(event) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    if (form.get("user") === "ada" && form.get("password") === "orchid-7731") onAccepted();
    else setRefused(true);
  }
  return (
    <form onSubmit={submit}>
      <h1>Welcome</h1>
      <label>
        User <input name="user" />
      </label>
      <label>
        Password <input name="password" type="password" />
      </label>
      <button>Sign in</button>
      {refused && <p role="alert">Wrong user or password</p>}
    </form>
  );
}

function Account({ onSignOut }) {
  const [plan, setPlan] = useState("Free");
  return (
    <main>
      <h1>Account</h1>
      <p role="status">{`Plan: ${plan}`}</p>
      <button onClick={() => setPlan("Pro")}>Upgrade</button>
      <button onClick={onSignOut}>Sign out</button>
    </main>
  );
}

function App() {
  const [signedIn, setSignedIn] = useState(hasSession);
  function signIn() {
    const token = crypto.randomUUID();
    document.cookie = `session=${token}; path=/; samesite=lax`;
    localStorage.setItem("token", token);
    history.pushState(null, "", "/account");
    setSignedIn(true);
  }
  function signOut() {
    document.cookie = "session=; path=/; max-age=0";
    localStorage.removeItem("token");
    history.pushState(null, "", "/");
    setSignedIn(false);
  }
  return signedIn ? <Account onSignOut={signOut} /> : <SignIn onAccepted={signIn} />;
}

createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
