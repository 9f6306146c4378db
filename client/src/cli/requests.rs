//! `jarvig do`: requests in as JSON Lines, and their results out in the same order.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use jarvig_link::{Event, Link, LinkState};
use jarvig_protocol::json::{PlayRequest, play_request_from_json, request_from_json};
use jarvig_protocol::{Answer, Command, ErrorKind, Invite, Outcome, Refusal, TypeRegistry, limits};
use serde_json::{Value, json};

use super::output::{Output, print_each, print_error};
use super::{OutageTimer, connect, interrupt, play};

/// How many bytes of input may await their results.
const WINDOW_BYTES: usize = 16 << 20;
/// How long a command that is stopping waits to hear which of its requests have landed.
const LAST_WAIT: Duration = Duration::from_secs(10);
const CANNOT_PRINT: &str = "cannot print the results";

/// A line of input that is not blank.
struct Line {
    number: u64,
    bytes: usize,
    asked: Result<Asked, Refusal>,
}

enum Asked {
    Edit(Vec<Command>),
    /// A request that the built-in types are not enough to read.
    Custom(Value),
    Play(PlayRequest),
}

/// A line whose result is not yet printed.
struct Slot {
    line: u64,
    bytes: usize,
    /// Set if the line was refused here, and never sent.
    refusal: Option<Refusal>,
}

/// The lines in flight. Results are printed in order, so the first is always one that was sent.
#[derive(Default)]
struct Pipeline {
    slots: VecDeque<Slot>,
    bytes: usize,
    any_refused: bool,
    /// The last line that has its result.
    answered: u64,
    /// The last line sent that may change the world's types.
    changes_types: u64,
    /// A line that waits for the requests before it, and that later ones wait for: a play request,
    /// or one that needs the types as those requests leave them.
    waiting: Option<Line>,
}

pub fn run(invite: &Invite, file: Option<PathBuf>, out: &mut Output) -> Result<ExitCode> {
    let (input, name): (Box<dyn Read + Send>, _) = match file {
        Some(path) if path.as_os_str() != "-" => {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
            (Box::new(file), name)
        }
        _ => (Box::new(io::stdin()), "standard input".to_owned()),
    };
    let mut link = connect(invite)?;
    let lines = read_lines(input, link.replica().types().with_custom([]));
    let mut pipeline = Pipeline::default();
    interrupt::catch()?;
    match pipeline.run(&lines, &name, &mut link, out) {
        Ok(()) if pipeline.any_refused => Ok(ExitCode::FAILURE),
        Ok(()) => Ok(ExitCode::SUCCESS),
        // The cause is made text, because even a closed pipe deserves this message.
        Err(cause) => Err(anyhow!("{cause:#}; {}", pipeline.shut_down(&mut link, out))),
    }
}

impl Pipeline {
    fn run(
        &mut self,
        lines: &Receiver<io::Result<Line>>,
        name: &str,
        link: &mut Link,
        out: &mut Output,
    ) -> Result<()> {
        let mut outage_timer = OutageTimer::default();
        // How the input ended, once it has.
        let mut end = None;
        loop {
            self.print_answers(link, out).context(CANNOT_PRINT)?;
            anyhow::ensure!(!interrupt::is_raised(), "interrupted");
            while end.is_none() && self.has_room() {
                match lines.try_recv() {
                    Ok(Ok(line)) => self.send(line, link),
                    Ok(Err(error)) => end = Some(Err(error)),
                    Err(TryRecvError::Disconnected) => end = Some(Ok(())),
                    Err(TryRecvError::Empty) => break,
                }
                self.print_refused(out).context(CANNOT_PRINT)?;
            }
            out.flush().context(CANNOT_PRINT)?;
            if !self.slots.is_empty() {
                outage_timer.wait(link)?;
            } else if let Some(line) = self.waiting.take() {
                match line.asked {
                    Ok(Asked::Play(request)) => {
                        out.json(&self.play(line.number, request, link)?)?
                    }
                    _ => self.send(line, link),
                }
            } else if let Some(end) = end {
                return end.with_context(|| format!("cannot read {name}"));
            } else {
                outage_timer = OutageTimer::default();
                thread::park_timeout(Duration::from_millis(100));
            }
        }
    }

    fn print_answers(&mut self, link: &mut Link, out: &mut Output) -> Result<()> {
        self.print_refused(out)?;
        while let Some(event) = link.poll() {
            match event {
                Event::Answered(_, answer) => {
                    self.print_first(&answer, out)?;
                    self.print_refused(out)?;
                }
                // Nobody is there to ask for consent.
                Event::Held => link.discard_held(),
                Event::Rewound { knew, shared } => print_error(format_args!(
                    "warning: the server has gone back from revision {knew} to {shared}, as to a \
                     backup: what landed in between is no longer there"
                )),
                _ => {}
            }
        }
        Ok(())
    }

    /// Cancels the requests that the server has not reached, prints the results of the others
    /// if it can, and says how far the input was carried out.
    fn shut_down(&mut self, link: &mut Link, out: &mut Output) -> String {
        let (start, was_online) = (Instant::now(), *link.state() == LinkState::Online);
        link.withdraw();
        loop {
            // Each failure to print has used up a result, so this ends.
            while self.print_answers(link, out).is_err() {}
            if link.pending() == 0 || !was_online || start.elapsed() > LAST_WAIT {
                break;
            }
            thread::park_timeout(Duration::from_millis(20));
        }
        out.flush().ok();
        let in_doubt = self.slots.front().filter(|_| link.pending() > 0);
        match (in_doubt.map(|slot| slot.line), self.answered) {
            (Some(line), _) => format!("the requests from line {line} on may not have landed"),
            (None, 0) => "no request was carried out".into(),
            (None, line) => format!(
                "the requests up to line {line} were carried out or refused, and no later one was"
            ),
        }
    }

    fn has_room(&self) -> bool {
        self.waiting.is_none()
            && self.slots.len() < limits::REQUEST_WINDOW
            && self.bytes < WINDOW_BYTES
    }

    fn send(&mut self, input: Line, link: &mut Link) {
        let (line, bytes) = (input.number, input.bytes);
        let commands = match input.asked {
            Ok(Asked::Edit(commands)) => Ok(commands),
            Ok(Asked::Custom(request)) if self.answered >= self.changes_types => {
                request_from_json(link.replica().types(), &request)
            }
            Ok(Asked::Custom(_) | Asked::Play(_)) => return self.waiting = Some(input),
            Err(refusal) => Err(refusal),
        };
        if commands.iter().flatten().any(Command::may_change_types) {
            self.changes_types = line;
        }
        let refusal = (commands.and_then(|commands| link.request("", &commands))).err();
        let refusal = refusal.map(|why| why.kind.because(format!("line {line}: {}", why.message)));
        self.slots.push_back(Slot {
            line,
            bytes,
            refusal,
        });
        self.bytes += bytes;
    }

    fn play(&mut self, line: u64, request: PlayRequest, link: &mut Link) -> Result<Value> {
        let done = play::carry_out(link, request).with_context(|| format!("line {line}"))?;
        let answer = done.map(|()| Outcome {
            revision: link.replica().revision(),
            ..Outcome::default()
        });
        self.any_refused |= answer.is_err();
        self.answered = line;
        let mut result = answer_to_json(&answer);
        result["run"] = play::run_to_json(link.replica());
        Ok(result)
    }

    fn print_refused(&mut self, out: &mut Output) -> Result<()> {
        while let Some(refusal) = self.slots.front_mut().and_then(|slot| slot.refusal.take()) {
            self.print_first(&Err(refusal), out)?;
        }
        Ok(())
    }

    fn print_first(&mut self, answer: &Answer, out: &mut Output) -> Result<()> {
        if let Some(slot) = self.slots.pop_front() {
            (self.bytes, self.answered) = (self.bytes - slot.bytes, slot.line);
        }
        self.any_refused |= answer.is_err();
        out.json(&answer_to_json(answer))
    }
}

fn answer_to_json(answer: &Answer) -> Value {
    match answer {
        Ok(outcome) => json!({
            "ok": true,
            "revision": outcome.revision,
            "changed": outcome.changed,
            "created": outcome.created.iter().map(ToString::to_string).collect::<Value>(),
            "warnings": outcome.warnings,
        }),
        Err(Refusal { kind, message }) => {
            json!({"ok": false, "error": kind.to_string(), "message": message})
        }
    }
}

/// Makes the one request of a command such as `restore`. With `--json` it prints the result as
/// `do` would; otherwise `describe` says what was done.
pub fn execute(
    link: &mut Link,
    command: Command,
    out: &mut Output,
    describe: impl FnOnce(&Outcome) -> String,
) -> Result<()> {
    print_answer(link.execute("", &[command])?, out, describe)
}

pub fn print_answer(
    answer: Answer,
    out: &mut Output,
    describe: impl FnOnce(&Outcome) -> String,
) -> Result<()> {
    if out.wants_json {
        out.json(&answer_to_json(&answer))?;
    } else if let Ok(outcome) = &answer {
        print_each("warning", &outcome.warnings);
        out.line(describe(outcome))?;
    }
    Ok(answer.map(drop)?)
}

/// Reads and parses on another thread, so that results are printed while the input is silent.
fn read_lines(input: Box<dyn Read + Send>, types: TypeRegistry) -> Receiver<io::Result<Line>> {
    let (sender, lines) = mpsc::sync_channel(16);
    let consumer = thread::current();
    thread::spawn(move || {
        let (mut input, mut text) = (BufReader::new(input), Vec::new());
        for number in 1.. {
            let line = match read_line(&mut input, &mut text) {
                Ok(false) => break,
                Ok(true) => match parse(&types, &text).transpose() {
                    Some(asked) => Ok(Line {
                        number,
                        bytes: text.len(),
                        asked,
                    }),
                    None => continue,
                },
                Err(error) => Err(error),
            };
            let is_last = line.is_err();
            if sender.send(line).is_err() || is_last {
                break;
            }
            consumer.unpark();
        }
        drop(sender);
        consumer.unpark();
    });
    lines
}

/// Says whether there was a line. Of one that is too long, it keeps only enough to show that.
fn read_line(input: &mut impl BufRead, text: &mut Vec<u8>) -> io::Result<bool> {
    text.clear();
    let most = limits::REQUEST_BYTES as u64 + 1;
    let length = input.take(most).read_until(b'\n', text)?;
    if text.pop_if(|last| *last == b'\n').is_none() && length > limits::REQUEST_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(length > 0)
}

/// `None` for a blank line.
fn parse(types: &TypeRegistry, text: &[u8]) -> Result<Option<Asked>, Refusal> {
    if text.len() > limits::REQUEST_BYTES {
        let message = format!(
            "a request is limited to {} MiB",
            limits::REQUEST_BYTES >> 20
        );
        return Err(ErrorKind::LimitExceeded.because(message));
    }
    let not_json = |cause: &str| ErrorKind::InvalidValue.because(format!("not JSON: {cause}"));
    // The input is split into lines as bytes, which tears UTF-16 apart.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] = text {
        return Err(not_json("it is UTF-16; save it as UTF-8"));
    }
    let text = jarvig_protocol::decode_text(text).ok_or_else(|| not_json("it is not UTF-8"))?;
    if text.trim_ascii().is_empty() {
        return Ok(None);
    }
    let request = serde_json::from_str(&text).map_err(|error| {
        if error.is_eof() {
            not_json("it ends early; a request must be on one line")
        } else if text.trim_ascii().contains('\r') {
            not_json("its lines end in a carriage return alone; save it with LF or CRLF")
        } else {
            let cause = error.to_string();
            not_json(&cause.replace(" at line 1 column ", " at column "))
        }
    })?;
    let defines_a_type = |command: &Command| matches!(command, Command::DefineType { .. });
    Ok(Some(match play_request_from_json(&request)? {
        Some(request) => Asked::Play(request),
        None => match request_from_json(types, &request) {
            Ok(commands) if !commands.iter().any(defines_a_type) => Asked::Edit(commands),
            _ => Asked::Custom(request),
        },
    }))
}
