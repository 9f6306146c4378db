//! What only a program on a link can ask for.

use jarvig_link::Link;
use jarvig_protocol::wire::{Query, Role};
use jarvig_protocol::{EntityDetails, Token};

use super::*;

pub const CASES: &[Case] = &[
    shapeless(
        "ReplaceAsset",
        Program(|it| {
            it.run(it.each(create_material))?;
            let metal = AssetContent::Material(vec![(Material::METALLIC, 0.25.into())]);
            let commands =
                it.each(|number| Command::ReplaceAsset(named_asset(number, metal.clone())));
            Ok(send(commands, usize::MAX))
        }),
    ),
    shapeless(
        "Invite",
        Program(|it| Ok(send(guests(it).map(invite).collect(), 1))),
    ),
    shapeless(
        "Revoke",
        Program(|it| {
            it.server.run(guests(it).map(invite).collect(), 1)?;
            Ok(send(
                guests(it).map(|name| Command::Revoke { name }).collect(),
                1,
            ))
        }),
    ),
    case(
        "Cut",
        Program(|_| {
            Ok(Box::new(|link| {
                let targets = vec![uuid(ROOT)];
                let digest =
                    EntityDetails::digest(&link.content(Query::Trees(targets.clone()))?.entities);
                link.execute("", &[Command::DestroyTreeIfUnchanged { targets, digest }])??;
                Ok(())
            }))
        }),
    ),
    case(
        "Read entities, their children and a mesh's users",
        Program(|it| {
            let (all, cube) = (it.each(uuid), vec![jarvig_protocol::builtin::CUBE]);
            let queries = [
                Query::Existing(all.clone()),
                Query::Children(all),
                Query::Showing(cube, u32::MAX),
            ];
            Ok(Box::new(|link| {
                queries
                    .into_iter()
                    .try_for_each(|query| Ok(link.read(query).map(drop)?))
            }))
        }),
    ),
];

fn send(commands: Vec<Command>, to_a_request: usize) -> Job {
    Box::new(move |link: &mut Link| pipeline(link, &commands, to_a_request))
}

/// They are fewer than the entities, to stay within the limit on invites.
pub fn guests(level: &Level) -> impl Iterator<Item = String> + use<> {
    (0..level.size / 4).map(|number| format!("Guest-{number}"))
}

pub fn invite(name: String) -> Command {
    Command::Invite {
        name,
        role: Role::Editor,
        token_hash: Token::random().hashed(),
    }
}
