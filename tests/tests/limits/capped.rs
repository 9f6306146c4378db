//! A server under the kernel's limits, and a client that checks nothing before it sends.

use std::fs;
use std::process::Command as Program;
use std::time::Duration;

use jarvig_protocol::wire::{self, ClientMessage, Hello, Query, QueryResult, ServerMessage, Tool};
use jarvig_protocol::{Answer, Command, EntityUuid, ErrorKind, Outcome, Refusal};
use jarvig_tests::{Server, run, wait_until};
use tokio::runtime::Runtime;

use crate::raw::{RawClient, frame};

/// What something may cost the server.
#[derive(Clone, Copy)]
pub struct Budget {
    /// How far its resident memory may rise.
    pub mebibytes: u64,
    /// Of processor time, which other programs' load does not lengthen.
    pub seconds: f64,
}

/// For a refusal of something small.
pub const CHEAP: Budget = Budget {
    mebibytes: 16,
    seconds: 1.0,
};

pub struct Capped {
    pub server: Server,
    pub runtime: Runtime,
}

impl Capped {
    /// An empty world.
    pub fn start() -> Self {
        Self::within(1024, 120)
    }

    /// Past `mebibytes` an allocation fails, and past `seconds` of processor time it is killed.
    pub fn within(mebibytes: u64, seconds: u64) -> Self {
        let server = Server::with_template("empty");
        let caps = [
            format!("--pid={}", server.process.0.id()),
            format!("--data={}", mebibytes << 20),
            format!("--cpu={seconds}"),
        ];
        run(Program::new("prlimit").args(caps), b"").success();
        let runtime = Runtime::new().unwrap();
        Self { server, runtime }
    }

    fn proc(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.server.process.0.id())
    }

    fn peak_mebibytes(&self) -> u64 {
        let status = fs::read_to_string(self.proc("status")).unwrap();
        let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"));
        let line = line.unwrap_or_else(|| panic!("the server died: {}", self.server.log()));
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
    }

    fn seconds(&self) -> f64 {
        let stat = fs::read_to_string(self.proc("stat")).unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        let ticks = fields.skip(11).take(2).map(|it| it.parse::<f64>().unwrap());
        ticks.sum::<f64>() / 100.0
    }

    /// Waits out what the server does after a large step, such as writing a snapshot.
    pub fn wait_until_idle(&self) {
        wait_until("the server to rest", || {
            let before = self.seconds();
            std::thread::sleep(Duration::from_secs(2));
            (self.seconds() - before < 0.025).then_some(())
        });
    }

    /// Asserts that `work` keeps the server within a budget, and prints what it cost.
    #[track_caller]
    pub fn measure<T>(&self, what: &str, budget: Budget, work: impl FnOnce() -> T) -> T {
        fs::write(self.proc("clear_refs"), "5").expect("the peak can be reset");
        let before = (self.peak_mebibytes(), self.seconds());
        let result = work();
        let (peak, seconds) = (self.peak_mebibytes(), self.seconds() - before.1);
        let rise = peak.saturating_sub(before.0);
        println!("\n  {what}: {seconds:.2} s, {rise} MiB more, {peak} MiB at the peak");
        assert!(rise <= budget.mebibytes, "{what} took {rise} MiB");
        assert!(seconds <= budget.seconds, "{what} took {seconds} s");
        result
    }

    /// Asserts that `attempt` is refused within a budget, in words that hold `limit`.
    #[track_caller]
    pub fn refuses<T>(
        &self,
        what: &str,
        budget: Budget,
        (kind, limit): (ErrorKind, &str),
        attempt: impl FnOnce() -> Result<T, Refusal>,
    ) {
        let refusal = self.measure(what, budget, attempt).err();
        let refusal = refusal.unwrap_or_else(|| panic!("{what} was accepted"));
        assert!(
            refusal.kind == kind && refusal.message.contains(limit),
            "{what}: {refusal}"
        );
    }

    /// The hello of a new link.
    pub fn hello(&self) -> Vec<u8> {
        let hello = Hello {
            world: self.server.invite.world.clone(),
            token: self.server.invite.token.clone(),
            link: EntityUuid::random().to_bytes(),
            tool: Tool::Script,
            subscription: jarvig_protocol::Subscription::WORLD,
        };
        ClientMessage::Hello(hello).encode()
    }

    /// A connection that has said nothing yet.
    pub fn stranger(&self) -> Client<'_> {
        Client {
            raw: self.runtime.block_on(RawClient::connect(&self.server)),
            runtime: &self.runtime,
            requests: 0,
        }
    }

    /// The admin, past the baseline.
    pub fn client(&self) -> Client<'_> {
        let mut client = self.stranger();
        client.write(&self.hello());
        client.wait_for(|it| matches!(it, ServerMessage::Update(_)).then_some(()));
        client
    }

    /// Asserts that a newcomer is let in and can make an edit.
    pub fn assert_goes_on(&self) {
        assert!(self.client().accepts(&[folder(None, None)]).changed);
        assert!(!self.server.log().contains("panicked"));
    }
}

pub struct Client<'a> {
    pub raw: RawClient,
    runtime: &'a Runtime,
    requests: u64,
}

impl Client<'_> {
    pub fn write(&mut self, bytes: &[u8]) {
        self.runtime.block_on(self.raw.write(bytes));
    }

    #[track_caller]
    pub fn wait_for<T>(&mut self, pick: impl Fn(ServerMessage) -> Option<T>) -> T {
        loop {
            let Some(message) = self.runtime.block_on(self.raw.next()) else {
                panic!("it ended: {:?}", self.raw.connection.close_reason());
            };
            if let Some(picked) = pick(message) {
                return picked;
            }
        }
    }

    #[track_caller]
    pub fn reply(&mut self) -> Answer {
        self.wait_for(|message| match message {
            ServerMessage::Reply(_, answer) => Some(answer),
            _ => None,
        })
    }

    /// Sends a request with any bytes for its commands.
    #[track_caller]
    pub fn send(&mut self, label: &str, commands: &[u8]) -> Answer {
        self.requests += 1;
        self.write(&request(self.requests, self.requests - 1, label, commands));
        self.reply()
    }

    #[track_caller]
    pub fn execute(&mut self, commands: &[Command]) -> Answer {
        self.send("", &wire::encode(commands))
    }

    #[track_caller]
    pub fn accepts(&mut self, commands: &[Command]) -> Outcome {
        self.execute(commands).unwrap()
    }

    #[track_caller]
    pub fn read(&mut self, query: Query) -> Result<QueryResult, Refusal> {
        self.write(&ClientMessage::Query(1, query).encode());
        self.result()
    }

    #[track_caller]
    pub fn result(&mut self) -> Result<QueryResult, Refusal> {
        self.wait_for(|message| match message {
            ServerMessage::QueryResult(_, result) => Some(result),
            _ => None,
        })
    }

    /// Asserts that the server closes the connection, in words that hold `limit`.
    #[track_caller]
    pub fn assert_sent_away(&self, limit: &str) {
        let patience = Duration::from_secs(60);
        let farewell = async { tokio::time::timeout(patience, self.raw.farewell()).await };
        let (_, reason) = self.runtime.block_on(farewell).expect("a farewell");
        assert!(reason.contains(limit), "{reason}");
    }
}

pub fn request(number: u64, confirmed: u64, label: &str, commands: &[u8]) -> Vec<u8> {
    let start = wire::encode(&(number, confirmed, label, commands.len()));
    frame(2, &[&start, commands].concat())
}

pub fn folder(uuid: Option<EntityUuid>, parent: Option<EntityUuid>) -> Command {
    Command::CreateEntity {
        uuid,
        name: String::new(),
        parent,
        components: Vec::new(),
    }
}
