//! Ceilings on what a world holds and a peer may send.

use std::time::Duration;

/// The longest name or label, in bytes.
pub const NAME_BYTES: usize = 1024;
/// The most levels in the hierarchy. An entity directly under World is at level 1.
pub const HIERARCHY_DEPTH: usize = 1024;
/// The most entities in a world.
pub const ENTITIES: usize = 4_000_000;
/// The most meshes in a world, beside the built-in ones, and likewise materials and textures.
pub const ASSETS: usize = 1_000_000;
/// The most entities that one request may touch.
pub const STEP_ENTITIES: usize = 4_000_000;
/// The largest encoded request.
pub const REQUEST_BYTES: usize = 64 << 20;
/// The largest frame, before and after compression: a request and its header.
pub const FRAME_BYTES: usize = REQUEST_BYTES + (16 << 10);
/// The most memory that one message takes, once decoded.
pub const DECODED_BYTES: usize = jarvig_codec::DECODED_BYTES;
/// The same for a blob of commands, which may hold a whole world.
pub const DECODED_UPLOAD_BYTES: usize = 2 << 30;
/// The largest blob.
pub const BLOB_BYTES: usize = 512 << 20;
/// The longest side of a texture, in pixels.
pub const TEXTURE_SIDE: u32 = 16_384;
/// The most items in a field that is a list.
pub const LIST_ITEMS: usize = 4096;
/// The largest text or list in a field, as it is encoded.
pub const VALUE_BYTES: usize = 256 << 10;
/// The longest place of a mesh in its file, with the importer's records, which hold its `extras`.
pub const MESH_PLACE_BYTES: usize = 2 * VALUE_BYTES;
/// The most memory that the text and lists may take which one request duplicates.
pub const COPIED_BYTES: usize = 256 << 20;
/// The most layers in a world.
pub const LAYERS: usize = 1024;
/// The most custom types in a world.
pub const TYPES: usize = 4096;
/// The most that their definitions take together, as they are encoded.
pub const TYPES_BYTES: usize = 16 << 20;
/// The most fields of a custom type.
pub const FIELDS: usize = 256;
/// The most former names that an option of an enum remembers.
pub const FORMER_OPTION_NAMES: usize = 8;
/// The longest name of a custom type, a field, an option, a unit or a layer, in bytes.
pub const IDENTIFIER_BYTES: usize = 256;
/// The longest description of a custom type or a field, in bytes.
pub const DESCRIPTION_BYTES: usize = 4096;
/// The most components on an entity.
pub const ENTITY_COMPONENTS: usize = 256;
/// The most memory that the text and lists of an entity's custom components take.
pub const ENTITY_BYTES: usize = 16 << 20;
/// The most data components in a world.
pub const DATA_COMPONENTS: usize = 4 * ENTITIES;
/// The most prefabs that lie within each other.
pub const PREFAB_NESTING: usize = 32;
/// The largest prefab, as it is encoded.
pub const PREFAB_BYTES: usize = 48 << 20;
/// The most memory that a prefab takes, with all that is nested in it expanded.
pub const EXPANDED_BYTES: usize = 1 << 30;
/// The most that the overrides of one instance take, counting 64 bytes for each beside its text and lists.
pub const OVERRIDES_BYTES: usize = 40 << 20;
/// The most overrides of an instance that are listed.
pub const LISTED_OVERRIDES: usize = 20_000;
/// The longest search, in bytes.
pub const SEARCH_BYTES: usize = 4096;
/// The most problems that are listed.
pub const PROBLEMS: usize = 10_000;
/// The most primitives in a mesh, and so the most materials on an entity.
pub const MESH_PRIMITIVES: usize = 16_384;
/// The most vertex attributes that a primitive has beyond those that are drawn.
pub const VERTEX_ATTRIBUTES: usize = 256;
/// The most sets of texture coordinates in a primitive, and likewise sets of colours.
pub const VERTEX_SETS: usize = 32;
/// The most entities in one subscription or one read.
pub const INSPECTED_ENTITIES: usize = 65_536;
/// The most requests that a link may have sent and not yet seen answered.
pub const REQUEST_WINDOW: usize = 4096;
/// The most queries that a link may have sent and not yet seen answered.
pub const QUERY_WINDOW: usize = 64;
/// The most that a peer may send before its token is checked.
pub const HELLO_BYTES: usize = 4096;
/// How long a peer may take to present its token.
pub const HELLO_TIME: Duration = Duration::from_secs(5);
/// The longest name of a world, in bytes.
pub const WORLD_NAME_BYTES: usize = 64;
/// The most servers that an invite names beside its first.
pub const OTHER_SERVERS: usize = 8;
/// The most connections to one server.
pub const CONNECTIONS: usize = 1024;
/// How far a position may be from the origin on each axis, in metres.
pub const POSITION: f64 = 1e12;
/// The smallest size of a scale factor.
pub const SCALE_MIN: f64 = 1e-6;
/// The largest size of a scale factor.
pub const SCALE_MAX: f64 = 1e6;
/// The most steps in one page of history.
pub const HISTORY_PAGE: usize = 1000;
/// The most entities that the summary of a step lists.
pub const SUMMARY_ENTITIES: usize = 256;
/// The most entities that a comparison with a checkpoint lists.
pub const DIFFERENCES: usize = 20_000;
/// The most checkpoints of a world.
pub const CHECKPOINTS: usize = 10_000;
/// The most invites to a world.
pub const INVITES: usize = 10_000;
/// The most events of the audit log that are listed.
pub const AUDIT_EVENTS: usize = 20_000;
/// The most pieces of an earlier backup that a client can say it has.
pub const BACKUP_PIECES: usize = 8 << 20;
/// For how long a deleted world can be brought back.
pub const DELETED_WORLD_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// How long a server remembers a link after its last request.
pub const LINK_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The most entities of a selection that colleagues are shown.
pub const SHOWN_SELECTION: usize = 1024;
/// The most entities that one drag holds, not counting their descendants.
pub const DRAGGED_ENTITIES: usize = 65_536;
/// The most locked entities in a world.
pub const LOCKS: usize = 262_144;
/// The most terrains in a world.
pub const TERRAINS: usize = 64;
/// The most cells along a side of a terrain: its size over its spacing.
pub const TERRAIN_CELLS: usize = 2048;
/// The most materials that are painted on a terrain, over its own.
pub const TERRAIN_LAYERS: usize = 8;
/// How far above or below its entity a terrain may reach, in metres.
pub const TERRAIN_HEIGHT: f64 = 10_000.0;
/// The most samples that the dabs of one request may cover, counting each dab by itself.
pub const STROKE_SAMPLES: usize = 30_000_000;
/// The most faces of a solid.
pub const SOLID_FACES: usize = 4096;
/// The most corners of one of those.
pub const FACE_CORNERS: usize = 1024;
/// The most corners of all its faces together.
pub const SOLID_CORNERS: usize = 32_768;
/// How far a solid's vertex may be from its entity along each axis, in metres.
pub const SOLID_REACH: f64 = 10_000.0;
/// The most work on solids in one request, in pairs of corners. It is about that of checking 6,000
/// spheres, or a million boxes.
pub const SOLID_WORK: u64 = 10_000_000_000;
/// The most cutters that cut one block or solid.
pub const CUTTERS: usize = 256;
/// The most that colleagues are shown of a gesture that is under way, as it is encoded.
pub const SKETCH_BYTES: usize = 64 << 10;
/// The most players in a run.
pub const PLAYERS: usize = 64;
/// The most inputs that a player may have made and not yet seen carried out.
pub const PAWN_INPUTS: usize = 150;
