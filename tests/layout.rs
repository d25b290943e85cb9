//! `gp_audit_ui` on real pages.

use serde_json::{Value, json};

use crate::support::Rig;

const STYLE: &str = "<style>body { margin: 0 } button { width: 60px; height: 60px }</style>";

#[test]
fn each_rule_fires_on_its_fault_and_on_no_sound_page() {
    let rig = Rig::new();
    let mut client = rig.mcp();
    let button = |style: &str| format!("<button style='{style}'>Go</button>");
    let sound = button("");
    for (page, verdict, counts) in [
        (sound.clone(), "pass", json!({})),
        (button("margin: 3000px"), "pass", json!({})),
        (
            format!("<div style='height: 99px; overflow: auto'>{}</div>", button("margin-top: 3000px")),
            "pass",
            json!({}),
        ),
        (
            format!("{sound}<dialog id=d style='margin: 0; padding: 0'>{sound}</dialog><script>d.showModal()</script>"),
            "pass",
            json!({}),
        ),
        (
            format!("<a href='#main' style='position: absolute; left: -999px'>Skip</a><h1>A</h1><p>B<p>C{sound}"),
            "pass",
            json!({}),
        ),
        (
            button("width: 0; height: 0; padding: 0; border: 0; overflow: hidden"),
            "blocking",
            json!({"zeroSizedInteractive": 1}),
        ),
        (button("height: 20px"), "advisory", json!({"smallHitTarget": 1})),
        (button("position: absolute; left: -500px"), "blocking", json!({"outsideWindow": 1})),
        (button("position: fixed; top: 2000px"), "blocking", json!({"outsideWindow": 1})),
        (button("position: absolute; left: -20px"), "advisory", json!({"clippedByWindow": 1})),
        ("<p>Only words".into(), "advisory", json!({"noInteractiveElements": 1})),
        (
            format!("{sound}<input aria-label=Over style='position: absolute; inset: 0; height: 60px'>"),
            "advisory",
            json!({"overlappingInteractiveTargets": 1}),
        ),
        (sound.repeat(301), "advisory", json!({"overlapScanTruncated": 1})),
        (
            format!(
                "<iframe src='{}'></iframe>",
                rig.site.add(&button("height: 20px")).replace("127.0.0.1", "localhost")
            ),
            "advisory",
            json!({"smallHitTarget": 1}),
        ),
    ] {
        client.call("gp_attach", json!({"url": rig.site.add(&format!("{STYLE}{page}"))})).json();
        let audit = client.call("gp_audit_ui", json!({})).json();
        assert_eq!((&audit["verdict"], &audit["ruleCounts"]), (&json!(verdict), &counts), "{page:.200}: {audit}");
    }
}

#[test]
fn findings_are_capped_measured_and_never_claimed_of_what_was_not_walked() {
    let rig = Rig::new();
    let small = "<button style='height: 30px'>Go</button>".repeat(7);
    rig.printed(&["attach", &rig.site.add(&format!("{STYLE}<main><nav>{small}</nav></main>"))]);
    let audit = |flags: &[&str]| rig.json(&[&["audit-ui"], flags].concat()).1;
    let rules =
        |audit: &Value| Vec::from_iter(audit["findings"].as_array().unwrap().iter().map(|it| it["rule"].clone()));

    let all = audit(&[]);
    assert_eq!(rules(&all), [vec!["smallHitTarget"; 5], vec!["findingsAggregated"]].concat());
    assert_eq!(all["findings"][1]["measured"], json!({"width": 60.0, "height": 30.0, "minPt": 44.0}));
    assert_eq!(
        (&all["findings"][1]["elementPath"], &all["ruleCounts"]["smallHitTarget"]),
        (&json!("0/0/0/1"), &json!(7))
    );
    assert_eq!(audit(&["--min-hit-target-pt", "24"])["verdict"], "pass");

    let shallow = audit(&["--max-depth", "1"]);
    assert!(shallow["complete"] == false && rules(&shallow).contains(&json!("geometryScanIncomplete")), "{shallow}");
    assert_eq!(audit(&["--min-hit-target-pt", "0"])["code"], "GP_E_BAD_PARAMS");
}
