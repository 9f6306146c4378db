//! `jarvig layers`.

use anyhow::Result;
use jarvig_link::Link;
use jarvig_protocol::layers::{LayerInfo, Layers};
use jarvig_protocol::wire::Query;
use serde_json::json;

use super::output::Output;

pub fn list(link: &mut Link, out: &mut Output) -> Result<()> {
    let layers = Layers::among(&link.content(Query::Assets)?.assets);
    let to_json = |LayerInfo { uuid, name, flags }: &LayerInfo| {
        let (uuid, locked, exported) = (uuid.to_string(), flags.locked, flags.exported);
        json!({"uuid": uuid, "name": name, "locked": locked, "exported": exported})
    };
    out.list(layers.all(), to_json, |LayerInfo { uuid, name, flags }| {
        let notes = [(flags.locked, "locked"), (!flags.exported, "not exported")];
        let notes = notes
            .into_iter()
            .filter_map(|(holds, note)| holds.then_some(note));
        let line = format!("{uuid}  {name:32}  {}", Vec::from_iter(notes).join(", "));
        line.trim_end().into()
    })
}
