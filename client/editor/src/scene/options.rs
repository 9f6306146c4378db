//! How the user has set the tools and the views.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GizmoMode {
    #[default]
    Move,
    Rotate,
    Scale,
}

impl GizmoMode {
    pub const ALL: [Self; 3] = [Self::Move, Self::Rotate, Self::Scale];

    pub fn verb(self) -> &'static str {
        ["Move", "Rotate", "Scale"][self as usize]
    }

    /// The steps that it offers: metres, degrees or a factor.
    pub fn steps(self) -> &'static [f64] {
        match self {
            Self::Move => &[0.01, 0.05, 0.1, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0],
            Self::Rotate => &[1.0, 5.0, 10.0, 15.0, 22.5, 30.0, 45.0, 90.0],
            Self::Scale => &[0.01, 0.05, 0.1, 0.25, 0.5],
        }
    }

    /// The least and the most that a step can be.
    pub fn step_range(self) -> [f64; 2] {
        [[0.001, 1000.0], [0.01, 180.0], [0.001, 10.0]][self as usize]
    }
}

/// A step for each [`GizmoMode`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steps([f64; 3]);

impl Steps {
    pub fn of(&self, mode: GizmoMode) -> f64 {
        self.0[mode as usize]
    }

    /// Takes the nearest step in the mode's range.
    pub fn set(&mut self, mode: GizmoMode, step: f64) {
        let [least, most] = mode.step_range();
        self.0[mode as usize] = step.max(least).min(most);
    }

    /// Goes on to the next larger or smaller step, if there is one.
    pub fn shift(&mut self, mode: GizmoMode, larger: bool) {
        let (now, mut steps) = (self.of(mode), mode.steps().iter().copied());
        let next = match larger {
            true => steps.find(|step| *step > now),
            false => steps.rfind(|step| *step < now),
        };
        self.0[mode as usize] = next.unwrap_or(now);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub snaps: bool,
    pub steps: Steps,
    /// Whether what is dropped or slid onto a surface turns to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub turns_to_surface: bool,
    pub shows_grid: bool,
    /// Whether the work light stays on in a world that has lights.
    pub keeps_work_light: bool,
    /// Whether anything but the selection's outline is drawn over the world.
    pub shows_markers: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            snaps: true,
            steps: Steps([0.25, 15.0, 0.25]),
            turns_to_surface: false,
            shows_grid: true,
            keeps_work_light: false,
            shows_markers: true,
        }
    }
}

impl Options {
    /// What new entities keep to.
    pub fn grid(&self) -> Option<f64> {
        self.snaps.then(|| self.steps.of(GizmoMode::Move))
    }
}

pub fn round_to(value: f64, step: Option<f64>) -> f64 {
    step.map_or(value, |step| (value / step).round() * step)
}

/// A mesh's single precision must not leave a floor, or what stands on it, at 0.0000002.
pub fn clean(exact: f64) -> f64 {
    match round_to(exact, Some(0.001)) {
        round if (exact - round).abs() < 5e-6 => tidy(round),
        _ => exact,
    }
}

/// Without the crumbs that arithmetic leaves, which the inspector would show.
pub fn tidy(value: f64) -> f64 {
    match value.abs() < 1e6 {
        true => (value * 1e9).round() / 1e9 + 0.0,
        false => value,
    }
}
