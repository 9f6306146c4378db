//! The start screen: recent worlds, a server's worlds, an invite, or a new local world.

mod new_world;
mod screen;
#[cfg(test)]
mod tests;
mod world_list;

use std::path::Path;

use anyhow::{Context, Result};
use jarvig_platform::Task;
use jarvig_protocol::{Invite, printable};

pub use self::new_world::Template;
use self::new_world::reserve;
pub use self::screen::show_start_screen;
use self::world_list::WorldList;
use crate::settings::{Destination, UserSettings, Visit};
use crate::text::sentence;
use crate::waker::Waker;

/// A local world's server, which stops when this is dropped.
pub type ServerHandle = Box<dyn Send>;

/// Serves the local world in a folder, unless another editor does, and returns the way in. It blocks.
pub type LocalHost = fn(&Path, Template) -> Result<(Invite, Option<ServerHandle>)>;

/// A world that is ready to be joined.
pub struct JoinTarget {
    pub destination: Destination,
    pub invite: Invite,
    /// Its server, if this editor runs it.
    pub server: Option<ServerHandle>,
}

impl From<Invite> for JoinTarget {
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
    result: Task<Result<JoinTarget>>,
}

#[derive(Default)]
pub struct StartScreen {
    /// With none, there are no local worlds.
    host: Option<LocalHost>,
    recent: Vec<Visit>,
    /// It is shown in place of the recent worlds.
    pub world_list: Option<WorldList>,
    /// It holds a token, so it is never shown.
    link: String,
    name: String,
    template: Template,
    problem: Option<(Section, String)>,
    /// About remembered files.
    pub warnings: Vec<String>,
    opening: Option<Opening>,
    target: Option<JoinTarget>,
    /// Whether the keyboard has been given its first place.
    has_begun: bool,
}

impl StartScreen {
    pub fn new(settings: &UserSettings, host: Option<LocalHost>) -> Self {
        Self {
            host,
            recent: settings.recent(),
            ..Self::default()
        }
    }

    pub fn choose(&mut self, choice: Choice, settings: &UserSettings, waker: &Waker) {
        let section = match choice {
            Choice::Open(_) | Choice::Forget(_) | Choice::Browse(_) => Section::Recent,
            Choice::Join => Section::Join,
            Choice::Create => Section::Create,
        };
        self.problem = None;
        if let Err(error) = self.carry_out(choice, settings, waker) {
            self.fail(section, &error);
        }
        waker.wake();
    }

    fn carry_out(&mut self, choice: Choice, settings: &UserSettings, waker: &Waker) -> Result<()> {
        let worlds = settings.folders.as_ref().map(|folders| &folders.worlds);
        let worlds = worlds.context("there is no home folder to keep worlds in");
        match choice {
            Choice::Open(Destination::Local(name)) => {
                self.serve(worlds?, name, Section::Recent, waker)?
            }
            Choice::Create => {
                let worlds = worlds?;
                let name = reserve(worlds, &self.name, self.template)?;
                self.serve(worlds, name, Section::Create, waker)?;
            }
            Choice::Open(Destination::Invite(invite)) => self.target = Some(invite.into()),
            Choice::Join => self.target = Some(self.link.parse::<Invite>()?.into()),
            Choice::Browse(invite) => {
                let ask = |invite| WorldList::ask(invite, waker.clone());
                (self.world_list, self.has_begun) = (invite.map(ask), false);
            }
            Choice::Forget(destination) => {
                settings.forget(&destination);
                (self.recent, self.has_begun) = (settings.recent(), false);
            }
        }
        Ok(())
    }

    /// Starts the server of a local world.
    fn serve(&mut self, worlds: &Path, name: String, at: Section, waker: &Waker) -> Result<()> {
        let (folder, template, waker) = (worlds.join(&name), self.template, waker.clone());
        let destination = Destination::Local(name.clone());
        let host = self.host.context("this editor cannot run a server")?;
        let open = move || {
            host(&folder, template).map(|(invite, server)| JoinTarget {
                destination,
                invite,
                server,
            })
        };
        let result = Task::spawn_and_wake("local world", open, move || waker.wake());
        self.opening = Some(Opening {
            name,
            section: at,
            result,
        });
        Ok(())
    }

    pub fn fail(&mut self, section: Section, error: &anyhow::Error) {
        let text = sentence(&printable(&format!("{error:#}")));
        self.problem = Some((section, text));
    }

    /// The world that was chosen, once it can be joined.
    pub fn take_target(&mut self) -> Option<JoinTarget> {
        if let Some(opening) = &mut self.opening
            && let Some(result) = opening.result.poll()
        {
            let section = opening.section;
            match result.unwrap_or_else(|error| Err(error.into())) {
                Ok(target) => self.target = Some(target),
                Err(error) => self.fail(section, &error),
            }
            self.opening = None;
        }
        self.target.take()
    }
}
