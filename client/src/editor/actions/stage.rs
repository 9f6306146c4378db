//! What the user can ask of the views by name.

use egui::{Key, Modifiers};
use jarvig_protocol::builtin;
use jarvig_protocol::components::BlockShape;
use jarvig_protocol::terrain::Brush;

use super::{Action, CTRL, CTRL_SHIFT, Entry, Menu, PLAIN, SHIFT, entry};
use crate::editor::model::stage::camera::Lens;
use crate::editor::model::stage::options::Tool;
use crate::editor::model::stage::things::Thing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageAction {
    Create(Thing),
    Group,
    Ungroup,
    Use(Tool),
    /// Takes up the brush as it is set, or one of this kind.
    Sculpt(Option<Brush>),
    ToggleLocal,
    ToggleSnap,
    SmallerStep,
    LargerStep,
    DropToSurface,
    Nudge(Way),
    SelectParent,
    FrameSelection,
    ResetCamera,
    Look(Lens),
    Hide,
    ShowAll,
    ToggleMarkers,
    ToggleGrid,
    ToggleWorkLight,
    ToggleAutoExposure,
    VisitNext,
    FollowNext,
    Run(PlayAction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayAction {
    Play,
    Pause,
    Stop,
}

/// A direction as the user sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Left,
    Right,
    Forward,
    Back,
    Up,
    Down,
}

use StageAction::*;

const ALT: Modifiers = Modifiers::ALT;

const fn item(action: StageAction, label: &'static str) -> Entry {
    entry(Action::Stage(action), label)
}

#[rustfmt::skip]
pub(super) const CREATE: Menu = Menu("Create", &[
    &[
        item(Create(Thing::Block(BlockShape::Box)), "Box block").on(PLAIN, Key::B),
        item(Create(Thing::Block(BlockShape::Ramp)), "Ramp block"),
        item(Create(Thing::Block(BlockShape::Stairs)), "Stairs block"),
        item(Create(Thing::Block(BlockShape::Cylinder)), "Cylinder block"),
    ],
    &[
        item(Create(Thing::Mesh(builtin::CUBE)), "Cube mesh"),
        item(Create(Thing::Mesh(builtin::SPHERE)), "Sphere mesh"),
        item(Create(Thing::Mesh(builtin::CYLINDER)), "Cylinder mesh"),
        item(Create(Thing::Mesh(builtin::PLANE)), "Plane mesh"),
    ],
    &[
        item(Create(Thing::PointLight), "Point light").on(PLAIN, Key::L),
        item(Create(Thing::SpotLight), "Spot light"),
        item(Create(Thing::Sun), "Sun (directional light)"),
        item(Create(Thing::Probe), "Reflection probe"),
    ],
    &[
        item(Create(Thing::Terrain), "Terrain"),
        item(Create(Thing::Spawn), "Spawn"),
    ],
    &[
        item(Create(Thing::Group), "Empty group"),
        item(Group, "Group selection").on(CTRL, Key::G),
        item(Ungroup, "Ungroup").on(CTRL_SHIFT, Key::G),
    ],
]);

#[rustfmt::skip]
pub(super) const TOOLS: Menu = Menu("Tools", &[
    &[
        item(Use(Tool::Move), "Move tool").on(PLAIN, Key::W),
        item(Use(Tool::Rotate), "Rotate tool").on(PLAIN, Key::E),
        item(Use(Tool::Scale), "Scale tool").on(PLAIN, Key::R),
        item(ToggleLocal, "Local axes").on(PLAIN, Key::X),
    ],
    &[
        item(Sculpt(None), "Sculpt tool").on(PLAIN, Key::T),
        item(Sculpt(Some(Brush::Raise)), "Raise terrain"),
        item(Sculpt(Some(Brush::Lower)), "Lower terrain"),
        item(Sculpt(Some(Brush::Smooth)), "Smooth terrain"),
        item(Sculpt(Some(Brush::Flatten)), "Flatten terrain"),
    ],
    &[
        item(ToggleSnap, "Snap to steps").on(PLAIN, Key::Y),
        item(SmallerStep, "Smaller snap step or brush").on(PLAIN, Key::OpenBracket),
        item(LargerStep, "Larger snap step or brush").on(PLAIN, Key::CloseBracket),
    ],
    &[
        item(DropToSurface, "Drop to surface").on(PLAIN, Key::End),
        item(SelectParent, "Select parent").on(PLAIN, Key::P),
    ],
    &[
        item(Nudge(Way::Left), "Nudge left").on(ALT, Key::ArrowLeft),
        item(Nudge(Way::Right), "Nudge right").on(ALT, Key::ArrowRight),
        item(Nudge(Way::Forward), "Nudge forward").on(ALT, Key::ArrowUp),
        item(Nudge(Way::Back), "Nudge back").on(ALT, Key::ArrowDown),
        item(Nudge(Way::Up), "Nudge up").on(ALT, Key::PageUp),
        item(Nudge(Way::Down), "Nudge down").on(ALT, Key::PageDown),
    ],
]);

#[rustfmt::skip]
pub(super) const VIEW: Menu = Menu("View", &[
    &[
        item(FrameSelection, "Frame selection").on(PLAIN, Key::F),
        item(ResetCamera, "Reset camera").on(PLAIN, Key::Home),
    ],
    &[
        item(Look(Lens::Perspective), "Look in perspective").on(PLAIN, Key::Num5),
        item(Look(Lens::Top), "Look from the top").on(PLAIN, Key::Num7),
        item(Look(Lens::Front), "Look from the front").on(PLAIN, Key::Num1),
        item(Look(Lens::Side), "Look from the side").on(PLAIN, Key::Num3),
    ],
    &[
        item(Hide, "Hide selection").on(PLAIN, Key::H),
        item(ShowAll, "Show all").on(ALT, Key::H),
    ],
    &[
        item(ToggleMarkers, "Markers and handles").on(PLAIN, Key::G),
        item(ToggleGrid, "Ground grid"),
        item(ToggleWorkLight, "Keep the work light on"),
        item(ToggleAutoExposure, "Automatic exposure"),
    ],
    &[
        item(VisitNext, "Go to next colleague").on(PLAIN, Key::J),
        item(FollowNext, "Follow next colleague").on(SHIFT, Key::F),
    ],
]);

#[rustfmt::skip]
pub(super) const RUN: Menu = Menu("Run", &[&[
    item(Run(PlayAction::Play), "Play, or join the run").on(PLAIN, Key::F5),
    item(Run(PlayAction::Pause), "Pause the run").on(PLAIN, Key::F6),
    item(Run(PlayAction::Stop), "Stop playing").on(SHIFT, Key::F5),
]]);

impl StageAction {
    pub(super) fn edits(self) -> bool {
        matches!(self, Create(_) | Group | Ungroup | DropToSurface | Nudge(_))
    }

    pub(super) fn repeats(self) -> bool {
        matches!(self, Nudge(_))
    }
}
