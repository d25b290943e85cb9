//! Reading and driving gtk3-widget-factory, against a walk of it with pyatspi.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::Effort;
use crate::race::{in_turns, timed};
use crate::report::Table;
use crate::support::{Rig, Run};

const WALK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peers/walk.py");
/// Longer than the watch at rest, which an agent's own pause between two actions covers.
const PAUSE: Duration = Duration::from_millis(1300);

pub(super) fn measure(effort: &Effort) -> Table {
    let (rounds, rig) = (effort.rounds.unwrap_or(15), Rig::new());
    let script = r#"echo "$DBUS_SESSION_BUS_ADDRESS" > bus; exec gtk3-widget-factory"#;
    rig.printed(&["launch", "-s", "app", "--headless", "--", "sh", "-c", script]);
    let bus = std::fs::read_to_string(rig.folder.join("bus")).unwrap();
    let client = std::cell::RefCell::new(rig.mcp());
    let call = |tool: &str, mut arguments: Value, pause: Duration| {
        arguments["session"] = "app".into();
        sleep(pause);
        timed(|| client.borrow_mut().call(tool, arguments).json())
    };
    let press = |role: &str, title: &str, nth: u32, pause| {
        let selector = json!({"role": role, "title": title, "nth": nth});
        let (ms, reply) = call("gp_act", json!({"selector": selector, "action": "press"}), pause);
        assert_eq!(reply["outcome"], "pass", "{reply}");
        ms
    };
    let [walk, read, check_box, button, hurried] = in_turns(
        rounds,
        [
            &mut |_| {
                sleep(PAUSE);
                let run = Run::of(rig.program("/usr/bin/python3", &[WALK]).env("DBUS_SESSION_BUS_ADDRESS", bus.trim()));
                run.stdout.trim().parse().unwrap_or_else(|_| panic!("{run:?}"))
            },
            &mut |_| {
                let (ms, reply) = call("gp_observe", json!({}), Duration::ZERO);
                assert!(reply["nodeCount"].as_u64() > Some(100), "{reply}");
                ms
            },
            &mut |_| press("checkbox", "checkbutton", 4, PAUSE),
            &mut |_| press("button", "togglebutton", 0, PAUSE),
            &mut |_| press("button", "togglebutton", 0, Duration::ZERO),
        ],
    );
    let mut table = Table::new(format!("gtk3-widget-factory (median of {rounds})"));
    table.figure("pyatspi walk", walk, "ms");
    for (what, ms, limit) in
        [("Full read", read, 0.5), ("Check box to verdict", check_box, 1.0), ("Button to verdict", button, 1.0)]
    {
        table.figure(what, ms, "ms");
        table.target(&format!("{what} / pyatspi walk"), ms / walk, limit, "x");
    }
    table.figure("Button to verdict, straight after another action", hurried, "ms");
    table
}
