//! A scripted history, which answers queries as a server would.

use jarvig_protocol::EntityUuid;
use jarvig_protocol::history::{Checkpoint, Difference, StepSummary};
use jarvig_protocol::wire::{Query, QueryResult, Tool};

#[derive(Default)]
pub struct Past {
    /// Oldest first.
    pub steps: Vec<StepSummary>,
    pub checkpoints: Vec<Checkpoint>,
    /// From any checkpoint.
    pub difference: Difference,
}

impl Past {
    pub fn revision(&self) -> u64 {
        self.steps.len() as u64
    }

    pub fn step(&mut self, author: &str, label: &str, entities: &[EntityUuid]) {
        self.steps.push(StepSummary {
            revision: self.revision() + 1,
            author: author.into(),
            tool: Tool::Editor,
            time: 0,
            label: label.into(),
            entities: entities.to_vec(),
            entity_count: entities.len() as u64,
        });
    }

    /// Adds steps that are named for their revisions.
    pub fn many(&mut self, author: &str, steps: usize) {
        for _ in 0..steps {
            self.step(author, &format!("Step {}", self.revision() + 1), &[]);
        }
    }

    pub fn checkpoint(&mut self, name: &str) {
        self.checkpoints.push(Checkpoint {
            name: name.into(),
            revision: self.revision(),
            author: "user-2".into(),
            time: 0,
        });
    }

    pub fn answer(&self, query: &Query) -> QueryResult {
        match query {
            Query::History(filter) => {
                let fits = |step: &&StepSummary| {
                    (filter.after + 1..filter.before).contains(&step.revision)
                        && filter.entity.is_none_or(|it| step.entities.contains(&it))
                        && filter.author.as_ref().is_none_or(|it| *it == step.author)
                };
                let steps = self.steps.iter().rev().filter(fits).take(filter.limit);
                QueryResult::History(steps.cloned().collect())
            }
            Query::Checkpoints => QueryResult::Checkpoints(self.checkpoints.clone()),
            Query::Diff(_) => QueryResult::Diff(self.difference.clone()),
            other => panic!("the editor has no use for {other:?}"),
        }
    }
}
