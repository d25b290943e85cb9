//! An HTTP client for loopback. It speaks HTTP/1.0, so a body simply ends with its connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::DEADLINE;

pub(crate) struct Response {
    pub(crate) status: u16,
    /// In lower case.
    head: String,
    pub(crate) body: BufReader<TcpStream>,
}

/// Sends a `Host` header unless `headers` has one.
pub(crate) fn request(method: &str, url: &str, headers: &[&str], body: &str) -> Response {
    let address = url.strip_prefix("http://").unwrap();
    let (host, path) = address.split_at(address.find('/').unwrap());
    let mut stream = TcpStream::connect(host).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    let own = Some(format!("Host: {host}")).filter(|_| !headers.iter().any(|header| header.starts_with("Host:")));
    let lines: String = own.as_deref().iter().chain(headers).map(|line| format!("{line}\r\n")).collect();
    // The server may answer, and close, before it has read a long body.
    let _ = stream.write_all(
        format!("{method} {path} HTTP/1.0\r\n{lines}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
    );
    let (mut body, mut head) = (BufReader::new(stream), String::new());
    while body.read_line(&mut head).unwrap() > "\r\n".len() {}
    Response { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head: head.to_lowercase(), body }
}

pub(crate) fn get(url: &str) -> Response {
    request("GET", url, &[], "")
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        // A server that has not read the whole request resets the connection after its answer.
        let _ = self.body.read_to_end(&mut bytes);
        bytes
    }

    pub(crate) fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    pub(crate) fn json(self) -> (u16, Value) {
        (self.status, self.text().parse().unwrap())
    }

    /// The data of the next server-sent event that has any.
    pub(crate) fn message(&mut self) -> Value {
        let mut lines = self.body.by_ref().lines().map(Result::unwrap);
        lines.find_map(|line| line.strip_prefix("data:")?.trim().parse().ok()).expect("the stream ended")
    }
}
