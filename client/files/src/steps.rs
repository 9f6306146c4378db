//! Sending the steps of several small files together. Each stays a step of its own, and they share
//! a round trip and the server's sync.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use jarvig_link::{Event, Link, LinkError};
use jarvig_protocol::{Answer, Command};

use super::Error;

/// The most steps that are sent together.
const STEPS: usize = 32;
/// The longest that a step waits for others.
const DELAY: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Steps {
    /// With their labels.
    unsent: Vec<(String, Vec<Command>)>,
    due: Option<Instant>,
    answers: VecDeque<Answer>,
}

impl Steps {
    pub fn push(
        &mut self,
        link: &Link,
        label: String,
        commands: Vec<Command>,
    ) -> Result<(), Error> {
        let uploaded = link.blobs().upload_if_large(&commands)?;
        (self.unsent).push((label, uploaded.map_or(commands, |it| vec![it])));
        let due = self.due.get_or_insert_with(|| Instant::now() + DELAY);
        if self.unsent.len() >= STEPS {
            *due = Instant::now();
        }
        Ok(())
    }

    /// When those that wait are to be sent, if any do.
    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Sends those that wait, and waits for their answers.
    pub fn send(&mut self, link: &mut Link) -> Result<(), Error> {
        let mut steps = std::mem::take(&mut self.unsent);
        self.due = None;
        let Some((label, last)) = steps.pop() else {
            return Ok(());
        };
        let request = |(label, commands): &(String, Vec<_>)| link.request(label, commands);
        let requests = Vec::from_iter(steps.iter().map(request));
        let last = link.execute(&label, &last);
        // A refusal may be the link's own, which has not waited for the answers before it.
        let waited = match &last {
            Ok(Err(_)) => link.status().map(drop),
            other => other.clone().map(drop),
        };
        let mut answers = HashMap::new();
        while let Some(event) = link.poll() {
            if let Event::Answered(id, answer) = event {
                answers.insert(id, answer);
            }
        }
        for request in requests {
            let answer =
                request.map_or_else(|refusal| Some(Err(refusal)), |id| answers.remove(&id));
            let Some(answer) = answer else {
                let held = link.held().map(|hold| LinkError::Held(hold.reason));
                let silent = || LinkError::Protocol("a request has no answer".into());
                return Err(Error::Link(waited.err().or(held).unwrap_or_else(silent)));
            };
            self.answers.push_back(answer);
        }
        self.answers.push_back(last.map_err(Error::Link)?);
        Ok(())
    }

    /// The answer to the earliest step whose answer has not been taken, once it was sent.
    pub fn take_answer(&mut self) -> Option<Answer> {
        self.answers.pop_front()
    }
}
