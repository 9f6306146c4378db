//! An editor and a colleague on a real server, and the clock on the editor's frames.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ThreadTime;
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use jarvig_editor::headless::{Facts, Headless, keystroke};
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::components::Described;
use jarvig_protocol::wire::Tool;
use jarvig_protocol::{AssetUuid, BlobHash, Command, EntityUuid};
use jarvig_tests::report::median;
use jarvig_tests::standard::{GROUP, StandardWorld};
use jarvig_tests::{Server, connect};

/// Far longer than anything takes: it only turns a hang into a failure.
const HANG: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Standard,
    /// Every other entity is a child of the first.
    Flat,
    /// Every group is an instance of one prefab.
    Instances,
    /// The same entities, unpacked.
    Unpacked,
}

/// What a frame cost the UI thread. Neither figure has the wait for the GPU to draw it.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Its own processor time, whatever else the machine was doing.
    pub work: Duration,
    /// By the clock on the wall.
    pub wall: Duration,
}

pub fn median_work(frames: &[Frame]) -> Duration {
    median(&frames.iter().map(|it| it.work).collect::<Vec<_>>())
}

/// Some frames in a row.
#[derive(Clone, Default)]
pub struct Run {
    pub frames: Vec<Frame>,
    /// From the start of the first to the end of the last, less the waits for the GPU.
    pub total: Duration,
}

impl Run {
    pub fn longest(&self) -> Duration {
        (self.frames.iter().map(|it| it.wall).max()).unwrap_or_default()
    }

    pub fn most_work(&self) -> Duration {
        (self.frames.iter().map(|it| it.work).max()).unwrap_or_default()
    }
}

pub struct Desk {
    pub editor: Headless,
    pub colleague: Link,
    pub world: StandardWorld,
    /// The frames until the editor had the world and its meshes.
    pub opening: Run,
    wants_frame: bool,
    gpu_time: Duration,
    server: Server,
}

impl Desk {
    pub fn new(entities: usize, shape: Shape) -> Result<Self> {
        let (server, world) = (Server::with_template("empty"), StandardWorld::new(entities));
        let mut colleague = connect(&server.invite("colleague", "editor"), Tool::Editor);
        let blobs = (world.blobs.iter()).map(|bytes| (BlobHash::of(bytes), bytes.clone()));
        colleague.blobs().upload(blobs.collect(), |_| {})?;
        for commands in shaped(&world, shape) {
            colleague.execute("Fill", &commands)??;
            while colleague.poll().is_some() {}
        }
        let mut desk = Self {
            editor: open(&server)?,
            colleague,
            world,
            opening: Run::default(),
            wants_frame: true,
            gpu_time: Duration::ZERO,
            server,
        };
        desk.await_world()?;
        Ok(desk)
    }

    /// Puts a new editor in place of this one.
    pub fn reopen(&mut self) -> Result<()> {
        self.editor = open(&self.server)?;
        self.await_world()
    }

    fn await_world(&mut self) -> Result<()> {
        // Without a GPU each picture takes long. So the viewport stays closed unless a part needs
        // it, and the log shows in place of the thumbnails.
        self.editor.run("Viewport")?;
        self.editor.run("Output log")?;
        let entities = self.entities();
        self.opening = self.until(Vec::new(), |it| it.entities > entities && !it.is_waiting)?;
        self.settle()
    }

    pub fn entities(&self) -> usize {
        self.world.entities.len()
    }

    pub fn frame(&mut self, events: Vec<Event>) -> Result<Frame> {
        self.frame_with(None, events)
    }

    /// A frame in which a menu entry may be chosen.
    pub fn frame_with(&mut self, entry: Option<&str>, events: Vec<Event>) -> Result<Frame> {
        let (work, wall) = (ThreadTime::now(), Instant::now());
        self.editor.update();
        entry.map(|it| self.editor.run(it)).transpose()?;
        self.wants_frame = self.editor.draw(events);
        let frame = Frame {
            work: work.elapsed(),
            wall: wall.elapsed(),
        };
        self.editor.wait_for_gpu()?;
        self.gpu_time += wall.elapsed() - frame.wall;
        match self.editor.facts().error {
            Some(error) => bail!("the editor says: {error}"),
            None => Ok(frame),
        }
    }

    /// Draws frames, the first with these events, until something is so.
    pub fn until(&mut self, events: Vec<Event>, is_so: impl Fn(&Facts) -> bool) -> Result<Run> {
        self.after(None, events, is_so)
    }

    /// Likewise after choosing a menu entry.
    pub fn choose(&mut self, entry: &str, is_so: impl Fn(&Facts) -> bool) -> Result<Run> {
        self.after(Some(entry), Vec::new(), is_so)
    }

    fn after(
        &mut self,
        entry: Option<&str>,
        events: Vec<Event>,
        is_so: impl Fn(&Facts) -> bool,
    ) -> Result<Run> {
        let (start, gpu_time) = (Instant::now(), self.gpu_time);
        let mut frames = vec![self.frame_with(entry, events)?];
        while !is_so(&self.editor.facts()) {
            ensure!(start.elapsed() < HANG, "stuck: {:?}", self.editor.facts());
            if !self.wants_frame {
                std::thread::sleep(Duration::from_millis(5));
            }
            frames.push(self.frame(Vec::new())?);
        }
        let total = start.elapsed() - (self.gpu_time - gpu_time);
        Ok(Run { frames, total })
    }

    /// Draws frames until the editor asks for no more.
    pub fn settle(&mut self) -> Result<()> {
        let start = Instant::now();
        self.frame(Vec::new())?;
        while self.wants_frame {
            ensure!(start.elapsed() < HANG, "the editor never comes to rest");
            self.frame(Vec::new())?;
        }
        while self.colleague.poll().is_some() {}
        Ok(())
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) -> Result<()> {
        self.frame(keystroke(modifiers, key))?;
        self.settle()
    }

    pub fn show_viewport(&mut self, is_shown: bool) -> Result<()> {
        if self.editor.panel("Viewport").is_some() != is_shown {
            self.editor.run("Viewport")?;
        }
        self.settle()
    }

    pub fn middle_of(&self, panel: &str) -> Result<Pos2> {
        let rect = self.editor.panel(panel);
        Ok(rect.with_context(|| format!("no {panel} shows"))?.center())
    }

    /// Types a query into the outliner's search, in place of any other, and lets it run to its end.
    pub fn search(&mut self, query: &str) -> Result<Run> {
        self.editor.run("Find")?;
        self.settle()?;
        self.until(vec![Event::Text(query.into())], |it| it.matches.is_some())
    }

    /// Ends a search. Returns the frames that bring back all rows.
    pub fn end_search(&mut self) -> Result<Run> {
        self.editor.run("Find")?;
        self.settle()?;
        let escape = keystroke(Modifiers::NONE, Key::Escape);
        let run = self.until(escape, |it| it.matches.is_none())?;
        self.settle()?;
        Ok(run)
    }

    /// Points the camera at an entity, and shows the viewport with nothing selected.
    pub fn look_at(&mut self, index: usize) -> Result<()> {
        self.show_viewport(false)?;
        self.select(index)?;
        self.editor.run("Frame selection")?;
        self.editor.run("Select nothing")?;
        self.show_viewport(true)
    }

    /// Selects an entity as a person would who knew its name.
    pub fn select(&mut self, index: usize) -> Result<()> {
        self.select_entity(self.world.entities[index])
    }

    pub fn select_entity(&mut self, entity: jarvig_protocol::EntityUuid) -> Result<()> {
        self.search(&entity.to_string())?;
        self.press(Modifiers::NONE, Key::Enter)?;
        self.end_search()?;
        self.until(Vec::new(), |it| it.inspected == 1)?;
        Ok(())
    }
}

fn open(server: &Server) -> Result<Headless> {
    let options = LinkOptions::new(Tool::Editor)
        .cache(None)
        .queue(Some(server.scratch().join("queue")));
    Headless::open(server.invite.clone(), options)
}

/// The requests that fill an empty world, once its blobs are stored.
fn shaped(world: &StandardWorld, shape: Shape) -> Box<dyn Iterator<Item = Vec<Command>> + '_> {
    let flatten = |mut commands: Vec<Command>| {
        for command in &mut commands {
            if let Command::CreateEntity { uuid, parent, .. } = command {
                *parent = Some(world.entities[0]).filter(|first| Some(*first) != *uuid);
            }
        }
        commands
    };
    match shape {
        Shape::Standard => Box::new(world.requests()),
        Shape::Flat => Box::new(world.requests().map(flatten)),
        Shape::Instances => Box::new(instances(world)),
        Shape::Unpacked => {
            let roots = |some: &[EntityUuid]| {
                let roots = some.iter().step_by(GROUP);
                Vec::from_iter(roots.map(|&target| Command::UnpackPrefab { target }))
            };
            Box::new(instances(world).chain(world.entities.chunks(100 * GROUP).map(roots)))
        }
    }
}

/// The prefab is the second group, which has no light.
fn instances(world: &StandardWorld) -> impl Iterator<Item = Vec<Command>> {
    let prefab = AssetUuid::random();
    let mut first = Vec::from_iter((GROUP..2 * GROUP).map(|index| world.create(index)));
    first.push(Command::CreatePrefab {
        uuid: Some(prefab),
        name: "Rocks".into(),
        from: world.entities[GROUP],
    });
    let place = move |index: usize| Command::PlacePrefab {
        uuid: Some(world.entities[index]),
        prefab,
        name: None,
        parent: None,
        pose: world.pose(index).to_fields().into(),
    };
    let roots = (0..world.entities.len()).step_by(GROUP);
    let places = Vec::from_iter(roots.filter(|index| *index != GROUP).map(place));
    let places = Vec::from_iter(places.chunks(100).map(<[Command]>::to_vec));
    world.requests().take(1).chain([first]).chain(places)
}

/// The left button goes down or up, with these keys held.
pub fn button(pos: Pos2, pressed: bool, modifiers: Modifiers) -> Vec<Event> {
    let button = Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers,
    };
    let held = Event::ModifiersChanged(if pressed { modifiers } else { Modifiers::NONE });
    vec![held, Event::PointerMoved(pos), button]
}
