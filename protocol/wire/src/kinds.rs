//! The kind byte of each frame.

pub(super) mod client_kind {
    pub const HELLO: u8 = 1;
    pub const REQUEST: u8 = 2;
    pub const SUBSCRIBE: u8 = 3;
    pub const QUERY: u8 = 4;
    pub const RESYNC: u8 = 5;
    pub const GOODBYE: u8 = 6;
    pub const BLOB: u8 = 7;
    pub const SELECT: u8 = 8;
    pub const DRAG: u8 = 9;
    pub const LOBBY_HELLO: u8 = 10;
    pub const SKETCH: u8 = 11;
}

pub(super) mod server_kind {
    pub const WELCOME: u8 = 1;
    pub const UPDATE: u8 = 2;
    pub const PACKED_UPDATE: u8 = 3;
    pub const REPLY: u8 = 4;
    pub const INSPECTED: u8 = 5;
    pub const QUERY_RESULT: u8 = 6;
    pub const BLOB: u8 = 7;
    pub const CHECKPOINTS_CHANGED: u8 = 8;
    pub const CONTENT: u8 = 9;
    pub const LOCKS: u8 = 10;
    pub const COLLEAGUE: u8 = 11;
    pub const LEFT: u8 = 12;
    pub const DRAG_REFUSED: u8 = 13;
    pub const RUN: u8 = 14;
    pub const LOBBY_REPLY: u8 = 15;
    pub const SERVERS: u8 = 16;
}
