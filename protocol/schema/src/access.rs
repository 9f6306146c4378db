//! Who may enter a world, and the record of who decided that. Times are in milliseconds since 1970.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a user is working with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tool {
    /// The desktop editor.
    Editor,
    /// The command line, or another program.
    Script,
}

/// What a user may do. Each role may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// Look.
    Viewer,
    /// Change the world.
    Editor,
    /// Run the server.
    Admin,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Editor => "editor",
            Self::Script => "script",
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Viewer => "viewer",
            Self::Editor => "editor",
            Self::Admin => "admin",
        })
    }
}

/// Someone who is connected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    /// The name on their invite.
    pub name: String,
    /// What they may do.
    pub role: Role,
    /// What they are working with.
    pub tool: Tool,
}

/// One user's invite, without its token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InviteSummary {
    /// What history calls the user.
    pub name: String,
    /// What they may do.
    pub role: Role,
    /// Unknown for an invite that version 0.1 made.
    pub terms: Option<InviteTerms>,
    /// Whether it is suspended until an admin resumes it.
    pub is_waiting: bool,
}

/// Who made an invite, and for how long.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InviteTerms {
    /// The admin who made it.
    pub author: String,
    /// When they did.
    pub time: u64,
    /// When it stops working.
    pub expires: Option<u64>,
}

/// One line of the audit log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEvent {
    /// When it happened.
    pub time: u64,
    /// The user who did it, or `server`.
    pub author: String,
    /// A verb, such as `invite`, `revoke` or `backup`.
    pub action: String,
    /// The user, checkpoint or world that it was done to. It is empty for the whole server.
    pub subject: String,
    /// More about it, for people.
    pub detail: String,
}
