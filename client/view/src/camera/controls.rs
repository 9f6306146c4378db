//! The views, and the ways in which their cameras can be set and moved.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

/// One of the viewports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ViewId {
    Main,
    Side,
    Third,
    Fourth,
}

impl ViewId {
    pub const COUNT: usize = 4;
    pub const ALL: [Self; Self::COUNT] = [Self::Main, Self::Side, Self::Third, Self::Fourth];

    pub fn title(self) -> &'static str {
        match self {
            Self::Main => "Main view",
            Self::Side => "Side view",
            Self::Third => "Third view",
            Self::Fourth => "Fourth view",
        }
    }

    /// How it looks at first.
    pub fn mode(self) -> ViewMode {
        ViewMode::ALL[self as usize]
    }
}

/// How a view looks at the world. All but the first are flat, and look along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewMode {
    Perspective,
    Top,
    Front,
    Side,
}

impl ViewMode {
    pub const ALL: [Self; 4] = [Self::Perspective, Self::Top, Self::Front, Self::Side];

    pub fn title(self) -> &'static str {
        ["Perspective", "Top", "Front", "Side"][self as usize]
    }

    /// The yaw and the pitch of a flat one.
    pub(super) fn angles(self) -> Option<[f64; 2]> {
        match self {
            Self::Perspective => None,
            Self::Top => Some([0.0, -FRAC_PI_2]),
            Self::Front => Some([0.0, 0.0]),
            Self::Side => Some([FRAC_PI_2, 0.0]),
        }
    }
}

/// One step of navigation. Drags are in points, with y down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// Turns on the spot. A flat view pans.
    Look(DVec2),
    /// Turns about the pivot. A flat view becomes a perspective one.
    Orbit(DVec2),
    /// Slides so that what is at the pivot follows the pointer.
    Pan(DVec2),
    /// Nears the pivot by notches of the wheel. A flat view zooms about the pointer.
    Dolly { notches: f64, at: DVec2 },
    /// Changes the flying speed by notches of the wheel.
    Throttle(f64),
    /// Flies right (x), up the world (y) and back (z). In a flat view, back is down the screen.
    Fly {
        direction: DVec3,
        seconds: f64,
        fast: bool,
    },
}
