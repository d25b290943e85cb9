//! The HTTP door.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::Rig;

fn port(rig: &Rig) -> u16 {
    rig.daemon()["port"].as_u64().unwrap().try_into().unwrap()
}

fn get(rig: &Rig, path: &str, headers: &[&str]) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", port(rig))).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n", headers.join("\r\n"));
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn a_request_needs_the_token_and_the_doors_own_host_and_origin() {
    let rig = Rig::new();
    rig.cli(&["daemon", "start"]);
    let host = format!("Host: 127.0.0.1:{}", port(&rig));
    let token = format!("Authorization: Bearer {}", rig.daemon()["token"].as_str().unwrap());
    let (own, foreign) = (format!("Origin: http://localhost:{}", port(&rig)), format!("Origin: {}", rig.site.origin()));
    let cases: [(&str, &[&str], &str); 8] = [
        ("/v1/hello", &[&host, &token], "200"),
        ("/v1/hello", &[&host, &token, &own], "200"),
        ("/v1/hello", &[&host], "401"),
        ("/unknown", &[&host], "401"),
        ("/v1/hello", &[&host, "Authorization: Bearer wrong"], "401"),
        ("/v1/hello", &["Host: other.test", &token], "403"),
        ("/v1/hello", &[&host, &token, &foreign], "403"),
        ("/v1/hello", &[&host, &token, "Origin: null"], "403"),
    ];
    for (path, headers, status) in cases {
        let response = get(&rig, path, headers);
        assert_eq!(response.split(' ').nth(1), Some(status), "{headers:?}");
        assert_eq!(response.contains("assert_element"), status == "200", "{response}");
    }
}

#[test]
fn the_port_and_token_are_kept_until_the_port_is_taken() {
    let rig = Rig::new();
    let restart = || {
        rig.stop();
        rig.cli(&["daemon", "start"]);
        (port(&rig), rig.daemon()["token"].clone())
    };
    let first = restart();
    assert_eq!(restart(), first);
    rig.stop();
    let _taken = TcpListener::bind(("127.0.0.1", first.0)).unwrap();
    let moved = restart();
    assert!(moved.0 != first.0 && moved.1 != first.1);
}
