//! The work that is measured. Each case prepares a level, and gives what is then timed.

mod commands;
mod edits;
mod game_data;
mod history;
mod link;

use anyhow::Result;
use jarvig_protocol::components::{Described, Material};
use jarvig_protocol::{AssetContent, BlobHash, Command, Sampler, TextureBinding};
use jarvig_world::Template;

use self::Work::{Commands, Program, Refused, Request, Requests, Run};
use super::level::*;
use super::server::{Job, pipeline};

type Step<T> = fn(&mut Level) -> Result<T>;

#[derive(Clone, Copy)]
pub enum Work {
    /// Commands that are sent as one request, and in another row as one each.
    Commands(Step<Vec<Command>>),
    /// Commands that each need a request of their own.
    Requests(Step<Vec<Command>>),
    /// Likewise, and each must be refused.
    Refused(Step<Vec<Command>>),
    /// One command whose work grows with the level.
    Request(Step<Command>),
    /// Another command of `jarvig`, given by its arguments.
    Run(Step<Vec<String>>),
    /// What a program does over a link of its own.
    Program(Step<Job>),
}

pub struct Case {
    pub name: &'static str,
    pub shapes: &'static [Shape],
    pub work: Work,
}

const fn case(name: &'static str, work: Work) -> Case {
    let shapes = &[Shape::Flat, Shape::Deep, Shape::Edited];
    Case { name, shapes, work }
}

/// For work that names no entity of the level, whose hierarchy therefore plays no part.
const fn shapeless(name: &'static str, work: Work) -> Case {
    let shapes = &[Shape::Flat];
    Case { name, shapes, work }
}

pub fn all() -> impl Iterator<Item = &'static Case> {
    [
        edits::CASES,
        game_data::CASES,
        history::CASES,
        commands::CASES,
        link::CASES,
    ]
    .into_iter()
    .flatten()
}

fn rename(entity: usize) -> Command {
    let (target, name) = (uuid(entity), "Renamed".into());
    Command::Rename { target, name }
}

fn lift(entity: usize) -> Command {
    move_to(entity, 1.0)
}

fn to_world(entity: usize) -> Command {
    reparent(entity, None, None)
}

/// Textures numbered like the entities, each with a material that names it.
fn add_textured_materials(level: &mut Level) -> Result<()> {
    let (blob, sampler) = (
        BlobHash::of(&Template::Bootstrap.blobs()[0]),
        Sampler::default(),
    );
    level
        .run(level.each(|number| create_asset(number, AssetContent::Texture { blob, sampler })))?;
    level.run(level.each(|number| {
        let material = Material {
            base_color_texture: Some(TextureBinding::new(asset(number)).into()),
            ..Material::default()
        };
        create_asset(
            level.size + number,
            AssetContent::Material(material.to_fields()),
        )
    }))
}

fn checkpoints(level: &Level) -> Vec<Command> {
    (0..level.size / 4).map(checkpoint).collect()
}

fn after_checkpoint(level: &mut Level, edits: Vec<Command>, to_a_request: usize) -> Result<()> {
    level.run(vec![checkpoint(0)])?;
    level.server.run(edits, to_a_request)
}
