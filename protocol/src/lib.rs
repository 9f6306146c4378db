//! What a JARVIG server and its clients agree on, under one name. Nothing here does I/O, waits or
//! touches a GPU. Each crate uses only those above it:
//!
//! | Crate | Job |
//! |---|---|
//! | `codec` | Values to and from bytes |
//! | `schema` | Ids, values, types, components, assets and commands, also as JSON |
//! | `shapes` | The meshes of blocks, terrains and built-in assets; bounding boxes |
//! | `scene` | The rows and the scene that a client keeps |
//! | `wire` | The messages on a connection |
//!
//! Only what `jarvig-link` exports again is kept stable for other programs.

pub use jarvig_scene::*;
pub use jarvig_schema::*;
pub use jarvig_shapes::{
    Aabb, BoxIndex, EditedSolid, block, builtin, collider, cut, edit_solid, path, terrain, to_solid,
};
pub use jarvig_wire as wire;
