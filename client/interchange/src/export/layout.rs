//! Where the entities of an export stand, and what cuts its blocks.

use std::ops::Deref;

use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use jarvig_protocol::components::{BlockForm, Described, Transform};
use jarvig_protocol::cut::{Carving, Hierarchy, carve_all};
use jarvig_protocol::{EntityDetails, EntityUuid, TypeId};

/// Entities are named by their places in the list that it was made from.
#[derive(Default)]
pub struct Layout {
    /// Each one's parent, and its maps into that and into the world.
    frames: Vec<(Option<usize>, [DAffine3; 2])>,
    carvings: HashMap<(usize, TypeId), Carving>,
}

pub enum Carved<'a> {
    Cut(&'a Carving),
    Whole(Box<Carving>),
}

impl Deref for Carved<'_> {
    type Target = Carving;

    fn deref(&self) -> &Carving {
        match self {
            Self::Cut(carving) => carving,
            Self::Whole(carving) => carving,
        }
    }
}

impl Hierarchy for Layout {
    type Frame = usize;

    fn local(&self, frame: usize) -> Option<(Option<usize>, DAffine3)> {
        self.frames
            .get(frame)
            .map(|(parent, [local, _])| (*parent, *local))
    }
}

impl Layout {
    /// The entities are in tree order.
    pub fn of(entities: &[&EntityDetails]) -> Self {
        let (mut layout, mut ancestors) = (Self::default(), Vec::<usize>::new());
        let (mut blocks, mut types) = (Vec::new(), Vec::new());
        for (index, entity) in entities.iter().enumerate() {
            while ancestors
                .pop_if(|above| Some(entities[*above].uuid) != entity.parent)
                .is_some()
            {}
            let pose = entity.component(Transform::TYPE).map(Vec::as_slice);
            let local = Transform::from_known_fields(pose.unwrap_or_default()).to_affine();
            let parent = ancestors.last().copied();
            let world = parent.map_or(local, |parent| *layout.world(parent) * local);
            layout.frames.push((parent, [local, world]));
            ancestors.push(index);
            for data in &entity.components {
                if let Some((form, _)) = BlockForm::of(data) {
                    blocks.push((index, entity.uuid, form, world));
                    types.push(data.type_id);
                }
            }
        }
        let carvings = carve_all(&layout, &blocks).into_iter();
        layout.carvings = carvings
            .map(|(place, carving)| ((blocks[place].0, types[place]), carving))
            .collect();
        layout
    }

    pub fn parent(&self, entity: usize) -> Option<usize> {
        self.frames[entity].0
    }

    pub fn has_children(&self, entity: usize) -> bool {
        (self.frames.get(entity + 1)).is_some_and(|(parent, _)| *parent == Some(entity))
    }

    pub fn world(&self, entity: usize) -> &DAffine3 {
        &self.frames[entity].1[1]
    }

    /// All that cuts the chosen entities.
    pub fn cutters_of(&self, is_chosen: impl Fn(usize) -> bool) -> HashSet<EntityUuid> {
        let chosen = (self.carvings.iter()).filter(|((entity, _), _)| is_chosen(*entity));
        let cutters = chosen.flat_map(|(_, carving)| carving.cutters());
        cutters.map(|cutter| cutter.entity).collect()
    }

    /// That of an entity's Block or Solid, which has this form.
    pub fn carving(&self, entity: usize, component: TypeId, form: BlockForm) -> Carved<'_> {
        match self.carvings.get(&(entity, component)) {
            Some(carving) => Carved::Cut(carving),
            None => Carved::Whole(Box::new(Carving::new(form, Vec::new()))),
        }
    }
}
