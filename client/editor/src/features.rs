//! The one list of the editor's features.

use crate::framework::Registry;

/// The order is that of the toolbar's buttons, the help's lines and the layers over the panels.
/// Of two previews of one entity, the later feature's shows. Of two modes, Escape ends the later.
const FEATURES: &[fn(&mut Registry)] = &[
    crate::shell::register,
    crate::provisional::register,
    crate::log::register,
    crate::alerts::register,
    crate::edit::register,
    crate::probes::register,
    crate::clipboard::register,
    crate::history::register,
    crate::files::register,
    crate::prefabs::register,
    crate::peers::register,
    crate::create::register,
    crate::viewport::register,
    crate::tools::register,
    crate::arrange::register,
    crate::play::register,
    crate::content::register,
    crate::outliner::register,
    crate::layers::register,
    crate::inspector::register,
    crate::types::register,
    crate::problems::register,
    crate::palette::register,
];

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    FEATURES.iter().for_each(|register| register(&mut registry));
    registry
}
