//! Strokes as commands, whole or as they are made.

use crate::terrain::{Brush, Heightfield, StrokeError};
use crate::{Command, limits};

impl Heightfield {
    /// What a [`Command::Sculpt`] or a [`Command::Paint`] leaves. Any other changes nothing.
    ///
    /// A stroke may be split into commands of a dab or more, and leaves the same. For that, one
    /// that flattens must have its height. A ramp cannot be split.
    pub fn after(&self, command: &Command) -> Result<Self, StrokeError> {
        match command {
            Command::Sculpt { stroke, .. } => stroke.check(),
            Command::Paint { stroke, .. } => stroke.check(),
            _ => Ok(()),
        }
        .map_err(StrokeError::Invalid)?;
        if self.work_of(command) > limits::STROKE_SAMPLES {
            return Err(StrokeError::TooLong);
        }
        match command {
            Command::Sculpt { stroke, .. } => match stroke.apply(self) {
                heights if heights.are_in_range() => Ok(Self {
                    heights,
                    ..self.clone()
                }),
                _ => Err(StrokeError::TooHigh),
            },
            Command::Paint { stroke, .. } => stroke.apply(self),
            _ => Ok(self.clone()),
        }
    }

    /// What a command counts towards [`limits::STROKE_SAMPLES`].
    pub fn work_of(&self, command: &Command) -> usize {
        match command {
            Command::Sculpt { stroke, .. } => stroke.work(self),
            Command::Paint { stroke, .. } => stroke.work(self),
            _ => 0,
        }
    }
}

/// A stroke that is under way.
pub struct Sculptor {
    command: Command,
    /// Before the stroke, which is what its work is counted on.
    start: Heightfield,
    /// After the dabs that are `applied`. For a ramp, that is none.
    ground: Heightfield,
    applied: usize,
}

fn dabs_of(command: &mut Command) -> Option<&mut Vec<[f64; 2]>> {
    match command {
        Command::Sculpt { stroke, .. } => Some(&mut stroke.dabs),
        Command::Paint { stroke, .. } => Some(&mut stroke.dabs),
        _ => None,
    }
}

impl Sculptor {
    /// Takes a [`Command::Sculpt`] or a [`Command::Paint`] that has its first dab.
    pub fn new(ground: Heightfield, mut command: Command) -> Self {
        if let Command::Sculpt { stroke, .. } = &mut command
            && let (Brush::Flatten, Some(first)) = (stroke.brush, stroke.dabs.first())
        {
            (stroke.height).get_or_insert_with(|| ground.height_at(*first));
        }
        Self {
            command,
            start: ground.clone(),
            ground,
            applied: 0,
        }
    }

    /// The stroke so far.
    pub fn command(&self) -> &Command {
        &self.command
    }

    /// Whether it is a ramp, whose one further dab moves, in place of being followed by others.
    pub fn is_ramp(&self) -> bool {
        matches!(&self.command, Command::Sculpt { stroke, .. } if stroke.brush == Brush::Ramp)
    }

    /// Adds a dab, unless the stroke would then be over [`limits::STROKE_SAMPLES`].
    pub fn dab(&mut self, point: [f64; 2]) -> bool {
        let kept = if self.is_ramp() { 1 } else { usize::MAX };
        if let Some(dabs) = dabs_of(&mut self.command) {
            dabs.truncate(kept);
            dabs.push(point);
        }
        let has_room = self.start.work_of(&self.command) <= limits::STROKE_SAMPLES;
        if !has_room {
            dabs_of(&mut self.command).and_then(Vec::pop);
        }
        has_room
    }

    /// The ground after the stroke so far.
    pub fn ground(&mut self) -> Result<Heightfield, StrokeError> {
        if self.is_ramp() {
            return self.ground.after(&self.command);
        }
        let mut rest = self.command.clone();
        if let Some(dabs) = dabs_of(&mut rest).filter(|dabs| dabs.len() > self.applied) {
            let count = dabs.len();
            dabs.drain(..self.applied);
            (self.ground, self.applied) = (self.ground.after(&rest)?, count);
        }
        Ok(self.ground.clone())
    }
}
