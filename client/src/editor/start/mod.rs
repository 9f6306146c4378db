//! The start screen: recent worlds, a server's worlds, an invite, or a new local world.

mod catalog;
mod local;
mod screen;

use std::sync::mpsc::{self, Receiver};

use anyhow::Context;
use jarvig_protocol::{Invite, printable};

pub use self::catalog::Catalog;
pub use self::local::{LocalServer, Template, take_over};
pub use self::screen::show;
use super::memory::{Destination, Memory, Visit};
use super::model::status::sentence;
use super::window::Waker;

/// A world that is ready to be joined.
pub struct Arrival {
    pub destination: Destination,
    pub invite: Invite,
    /// Its server, if this editor runs it.
    pub server: Option<LocalServer>,
}

impl From<Invite> for Arrival {
    fn from(invite: Invite) -> Self {
        Self {
            destination: Destination::Invite(invite.clone()),
            invite,
            server: None,
        }
    }
}

/// What the user asks of the start screen.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Open(Destination),
    Forget(Destination),
    /// With the invite that is in the field.
    Join,
    Create,
    /// Shows the worlds of an invite's server, or with none the recent ones again.
    Browse(Option<Invite>),
}

/// The parts of the screen, for saying where something went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Recent,
    Join,
    Create,
}

/// A local world whose server is starting.
struct Opening {
    name: String,
    section: Section,
    result: Receiver<anyhow::Result<Arrival>>,
}

#[derive(Default)]
pub struct StartScreen {
    recent: Vec<Visit>,
    /// It is shown in place of the recent worlds.
    pub catalog: Option<Catalog>,
    /// It holds a token, so it is never shown.
    link: String,
    name: String,
    template: Template,
    problem: Option<(Section, String)>,
    /// About remembered files.
    pub warnings: Vec<String>,
    opening: Option<Opening>,
    arrival: Option<Arrival>,
    /// Whether the keyboard has been given its first place.
    has_begun: bool,
}

impl StartScreen {
    pub fn new(memory: &Memory) -> Self {
        Self {
            recent: memory.recent(),
            ..Self::default()
        }
    }

    pub fn choose(&mut self, choice: Choice, memory: &Memory, waker: &Waker) {
        let section = match choice {
            Choice::Open(_) | Choice::Forget(_) | Choice::Browse(_) => Section::Recent,
            Choice::Join => Section::Join,
            Choice::Create => Section::Create,
        };
        self.problem = None;
        if let Err(error) = self.carry_out(choice, section, memory, waker) {
            self.fail(section, &error);
        }
        waker.wake();
    }

    fn carry_out(
        &mut self,
        choice: Choice,
        section: Section,
        memory: &Memory,
        waker: &Waker,
    ) -> anyhow::Result<()> {
        let worlds = memory.folders.as_ref().map(|folders| &folders.worlds);
        let worlds = worlds.context("there is no home folder to keep worlds in");
        let (worlds, name) = match choice {
            Choice::Open(Destination::Local(name)) => (worlds?, name),
            Choice::Create => {
                let worlds = worlds?;
                (worlds, local::reserve(worlds, &self.name, self.template)?)
            }
            Choice::Open(Destination::Invite(invite)) => {
                self.arrival = Some(invite.into());
                return Ok(());
            }
            Choice::Join => {
                self.arrival = Some(self.link.parse::<Invite>()?.into());
                return Ok(());
            }
            Choice::Browse(invite) => {
                let ask = |invite| Catalog::ask(invite, waker.clone());
                (self.catalog, self.has_begun) = (invite.map(ask).transpose()?, false);
                return Ok(());
            }
            Choice::Forget(destination) => {
                memory.forget(&destination);
                (self.recent, self.has_begun) = (memory.recent(), false);
                return Ok(());
            }
        };
        let (folder, template, waker) = (worlds.join(&name), self.template, waker.clone());
        let (destination, (done, result)) = (Destination::Local(name.clone()), mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            let arrival = local::open(&folder, template).map(|(invite, server)| Arrival {
                destination,
                invite,
                server,
            });
            done.send(arrival).ok();
            waker.wake();
        })?;
        self.opening = Some(Opening {
            name,
            section,
            result,
        });
        Ok(())
    }

    pub fn fail(&mut self, section: Section, error: &anyhow::Error) {
        let text = sentence(&printable(&format!("{error:#}")));
        self.problem = Some((section, text));
    }

    /// The world that was chosen, once it can be joined.
    pub fn take_arrival(&mut self) -> Option<Arrival> {
        if let Some(opening) = &self.opening
            && let Ok(result) = opening.result.try_recv()
        {
            match result {
                Ok(arrival) => self.arrival = Some(arrival),
                Err(error) => self.fail(opening.section, &error),
            }
            self.opening = None;
        }
        self.arrival.take()
    }
}
