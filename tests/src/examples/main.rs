//! The example servers, driven from outside as their users would drive them. All traffic stays on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use maxon_cli::{Cache, Options, Project, Toolchain, cached_executable};
use wait_timeout::ChildExt;

const PATIENCE: Duration = Duration::from_secs(60);

/// An example that is running. Dropping this kills it, as `kill -9` would.
struct Server {
    process: Child,
    address: String,
}

fn build(example: &str) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../examples/{example}.maxon"));
    let cache = Cache::at(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).unwrap();
    cached_executable(&Project::load(&[source]).unwrap(), &Options::default(), &Toolchain::new(cache)).unwrap()
}

impl Server {
    fn start(example: &str, directory: &Path) -> Server {
        let mut command = Command::new(build(example));
        command.arg("--port=0").current_dir(directory).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Server { process: command.spawn().unwrap(), address: String::new() };
        let greeting = BufReader::new(server.process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        server.address = greeting.strip_prefix("listening on ").unwrap().into();
        server
    }

    fn connect(&self) -> Client {
        let socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Client(BufReader::new(socket))
    }

    /// Sends SIGTERM, and returns the exit code.
    fn terminate(&mut self) -> Option<i32> {
        assert!(Command::new("sh").arg("-c").arg(format!("kill {}", self.process.id())).status().unwrap().success());
        self.process.wait_timeout(PATIENCE).unwrap()?.code()
    }

    /// The status and the body of the response.
    fn request(&self, start: &str, body: &str) -> String {
        let mut client = self.connect();
        client.send(&format!("{start} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()));
        let response = client.rest();
        format!("{} {}", &response[9..12], response.split_once("\r\n\r\n").unwrap().1.trim_end())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // They fail only if it has ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn send(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn line(&mut self) -> String {
        self.0.by_ref().lines().next().unwrap().unwrap()
    }

    /// All that comes until the server closes the connection.
    fn rest(&mut self) -> String {
        std::io::read_to_string(&mut self.0).unwrap()
    }
}

#[test]
fn a_chat_member_who_never_reads_delays_nobody_and_sigterm_says_goodbye() {
    let mut server = Server::start("chat_server", &std::env::temp_dir());
    let mut members = [1, 2, 3].map(|number| {
        let mut member = server.connect();
        assert_eq!(member.line(), format!("welcome, guest{number}"));
        member
    });
    let [_deaf, listener, speaker] = &mut members;
    assert_eq!(listener.line(), "guest3 has joined");

    // Far more than the deaf member's socket and outbox hold together.
    let (text, mut departures) = ("x".repeat(4000), 0);
    for round in 0..5000 {
        speaker.send(&format!("{round} {text}\n"));
        let mut heard = listener.line();
        if heard == "guest1 has left" {
            (departures, heard) = (departures + 1, listener.line());
        }
        assert!(heard == format!("guest3: {round} {text}"), "round {round}");
    }
    assert_eq!(departures, 1);
    assert_eq!(server.terminate(), Some(0));
    assert_eq!((listener.rest().as_str(), speaker.rest().as_str()), ("goodbye\n", "guest1 has left\ngoodbye\n"));
}

#[test]
fn the_json_api_keeps_what_it_has_acknowledged_and_survives_a_panic() {
    let directory = tempfile::tempdir().unwrap();
    let server = Server::start("json_api", directory.path());
    assert_eq!(
        server.request("PUT /stock/p%C3%A2t%C3%A9", r#"{"quantity": 3}"#),
        r#"200 {"name":"pâté","quantity":3}"#
    );
    assert_eq!(server.request("PUT /stock/pears", r#"{"quantity": -1}"#), "500 Internal Server Error");
    assert_eq!(server.request("PUT /stock/pears", "{"), r#"400 {"error":"the body is not JSON"}"#);
    assert_eq!(server.request("PUT /stock/figs", r#"{"quantity": 7}"#), r#"200 {"name":"figs","quantity":7}"#);
    drop(server);

    // As if the kill had come in the middle of a write.
    let mut log = std::fs::File::options().append(true).open(directory.path().join("stock.log")).unwrap();
    log.write_all(b"\n{\"name\":\"figs\",\"quantity\":12").unwrap();
    let server = Server::start("json_api", directory.path());
    assert_eq!(server.request("GET /stock/figs", ""), r#"200 {"name":"figs","quantity":7}"#);
    assert_eq!(server.request("PUT /stock/pears", r#"{"quantity": 1}"#), r#"200 {"name":"pears","quantity":1}"#);
    drop(server);

    let mut server = Server::start("json_api", directory.path());
    assert_eq!(server.request("GET /stock/pears", ""), r#"200 {"name":"pears","quantity":1}"#);
    assert_eq!(server.request("GET /stock/pâté", ""), r#"200 {"name":"pâté","quantity":3}"#);
    assert_eq!(server.request("GET /stock/plums", ""), r#"404 {"error":"no such item"}"#);
    assert_eq!(server.terminate(), Some(0));
}

#[test]
fn the_key_value_server_shares_its_keys_and_stores_no_half_value() {
    let server = Server::start("kv_server", &std::env::temp_dir());
    let exchange = |text: &str| {
        let mut client = server.connect();
        client.send(text);
        client.0.get_ref().shutdown(Shutdown::Write).unwrap();
        client.rest()
    };
    assert_eq!(exchange("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\na\r\nb\r\nPING\r\n"), "+OK\r\n+PONG\r\n");
    assert_eq!(exchange("SET k cu"), "");
    assert_eq!(exchange("GET k\r\nDEL k\r\nGET k\r\n"), "$4\r\na\r\nb\r\n:1\r\n$-1\r\n");
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| exchange(&"INCR n\r\n".repeat(100))))));
    assert_eq!(exchange("GET n\r\n"), "$3\r\n800\r\n");
}
