//! Random requests, with every invariant checked along the way. The fixture adds its own checks
//! to each: the audit, that a refusal leaves no trace, and the replica hash.

mod plans;

use std::collections::BTreeSet;

use jarvig_protocol::components::{
    Described, MeshRenderer, Spawn, Tags, Terrain, Transform, registry,
};
use jarvig_protocol::{Command, EntityUuid, FrameId, PropertyValue, builtin};
use jarvig_world::{EntityState, WorldView};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::FileFailurePersistence;

use self::plans::{Plan, plan};
use crate::fixture::{Census, Fixture, Ids};
use crate::replica::Replica;

/// What becomes of the tentative steps after a request.
#[derive(Clone, Copy, Debug)]
enum Then {
    Wait,
    Abandon,
    /// A second client then catches up from the earlier view with this index.
    Publish(Index),
}

fn request() -> impl Strategy<Value = (Vec<Plan>, Then)> {
    let then = prop_oneof![
        3 => Just(Then::Wait),
        1 => Just(Then::Abandon),
        5 => any::<Index>().prop_map(Then::Publish),
    ];
    (prop_oneof![vec(plan(), 1), vec(plan(), 0..5)], then)
}

struct Run {
    world: Fixture,
    published: Census,
    views: Vec<WorldView>,
    dead_frames: BTreeSet<FrameId>,
}

impl Run {
    fn new() -> Self {
        let world = Fixture::bootstrap();
        Self {
            published: world.census(),
            views: vec![world.session.view()],
            dead_frames: BTreeSet::new(),
            world,
        }
    }

    fn request(&mut self, plans: Vec<Plan>, then: Then) {
        let before = self.world.census();
        let commands: Vec<_> = plans
            .into_iter()
            .flat_map(|plan| plan.commands(&before))
            .collect();
        let keeps_poses = before == self.published
            && commands.iter().all(|command| {
                matches!(
                    command,
                    Command::Reparent { .. } | Command::DestroyEntity { .. }
                )
            });
        let exact = self
            .world
            .attempt(commands)
            .is_ok_and(|outcome| outcome.warnings.is_empty());
        check_hierarchy_revision(&before, &self.world.census());

        match then {
            Then::Wait => {}
            Then::Abandon => {
                self.world.roll_back_tentative();
                assert_eq!(self.world.census(), self.published);
                self.check_replicas(self.views.len() - 1);
            }
            Then::Publish(earlier) => {
                self.world.publish();
                if keeps_poses && exact {
                    self.check_poses_are_kept();
                }
                self.check_replicas(earlier.index(self.views.len()));
                self.check_frames_stay_dead();
                self.check_restarts();
                self.published = self.world.census();
                self.views.push(self.world.session.view());
            }
        }
    }

    fn check_replicas(&self, earlier: usize) {
        let (view, earlier) = (self.world.session.view(), &self.views[earlier]);
        let fresh = Replica::join(&view).contents();
        assert_eq!(
            self.world.replica.contents(),
            fresh,
            "diffs against a baseline"
        );
        let mut late = Replica::join(earlier);
        late.catch_up(earlier, &view);
        assert_eq!(late.contents(), fresh, "catching up against a baseline");
        check_extraction(&self.world);
    }

    fn check_restarts(&self) {
        let census = self.world.census();
        assert_eq!(self.world.replayed().census().lasting(), census.lasting());
        assert_eq!(self.world.restored().census().lasting(), census.lasting());
    }

    fn check_frames_stay_dead(&mut self) {
        let frames = self.world.replica.scene.frames();
        let living: BTreeSet<_> = frames.map(|frame| frame.id).collect();
        assert!(living.is_disjoint(&self.dead_frames));
        let earlier = self.published.entities.iter().map(|(_, ids)| ids.frame);
        self.dead_frames
            .extend(earlier.filter(|frame| !living.contains(frame)));
    }

    fn check_poses_are_kept(&self) {
        let (old, new) = (
            Replica::join(self.views.last().unwrap()),
            &self.world.replica,
        );
        // A far ancestor, before or after, limits the precision of all below it.
        let poses = [&old, new]
            .into_iter()
            .flat_map(|replica| replica.rows.keys().map(|&uuid| replica.pose(uuid)));
        let reach = poses
            .map(|pose| pose.translation.length())
            .fold(1.0, f64::max);
        for &uuid in new
            .rows
            .keys()
            .filter(|&&uuid| self.world.owns(uuid).has(Transform::TYPE))
        {
            let (old, new) = (old.pose(uuid), new.pose(uuid));
            let size = (0..3)
                .map(|axis| old.matrix3.col(axis).length())
                .fold(0.0, f64::max);
            assert!(
                old.matrix3.abs_diff_eq(new.matrix3, size * 1e-5),
                "{old} became {new}"
            );
            assert!(
                old.translation.abs_diff_eq(new.translation, reach * 1e-5),
                "{old} became {new}"
            );
        }
    }
}

fn check_hierarchy_revision(before: &Census, after: &Census) {
    let rows = |census: &Census| -> Vec<_> {
        let row = |(state, ids): &(EntityState, Ids)| {
            let classes = state
                .components
                .iter()
                .filter_map(|data| registry().get(data.type_id)?.class);
            (
                state.uuid,
                state.name.clone(),
                state.place.clone(),
                classes.min(),
                ids.frame,
            )
        };
        census.entities.iter().map(row).collect()
    };
    let rise = after.counters.hierarchy_revision - before.counters.hierarchy_revision;
    assert_eq!(rise, u64::from(rows(before) != rows(after)));
}

/// Compares the replica with the authored components, which a baseline would only repeat.
fn check_extraction(world: &Fixture) {
    let (replica, census) = (&world.replica, world.census());
    let mut expected = BTreeSet::new();
    for (state, ids) in &census.entities {
        let row = &replica.rows[&state.uuid];
        assert_eq!(
            (&row.name, row.parent, row.frame),
            (&state.name, state.place.parent, ids.frame)
        );
        let lit = state.components.iter().filter(|data| {
            let info = registry().get(data.type_id).unwrap();
            let enabled = info
                .field_named("enabled")
                .filter(|_| info.name.ends_with("Light"));
            enabled.is_some_and(|field| *field.value_in(&data.fields) == PropertyValue::Bool(true))
        });
        let lights = replica
            .scene
            .lights()
            .filter(|(light, _)| light.entity == state.uuid);
        assert_eq!(lights.count(), lit.count());
        assert_eq!(replica.probe(state.uuid).map(|probe| probe.id), ids.probe);

        let renderer = ids
            .object
            .map(|_| world.component::<MeshRenderer>(state.uuid));
        expected.extend(
            renderer
                .filter(|mesh| mesh.visible)
                .map(|mesh| (state.uuid, mesh.mesh, None)),
        );

        let of_type = |id| state.components.iter().find(|it| it.type_id == id);
        let mut data = replica
            .scene
            .components(jarvig_protocol::ComponentList::Data);
        let tags = data.find(|record| record.entity == state.uuid);
        assert_eq!(tags.map(|record| &record.data), of_type(Tags::TYPE));
        let terrain = of_type(Terrain::TYPE);
        let ground = terrain.map(|it| Terrain::from_fields(&it.fields).unwrap().ground());
        let streamed = replica.scene.terrain(state.uuid);
        assert_eq!(streamed.map(|it| &it.ground), ground.as_ref());
        let chunks = ground.iter().flat_map(jarvig_protocol::terrain::Chunk::all);
        expected.extend(chunks.map(|it| (state.uuid, builtin::CUBE, Some(it.id().0))));
        assert_eq!(
            replica
                .scene
                .spawns()
                .any(|(it, _)| it.entity == state.uuid),
            of_type(Spawn::TYPE).is_some()
        );
    }
    let drawn = replica
        .scene
        .instances()
        .map(|instance| -> (EntityUuid, _, _) {
            let mut materials = replica.scene.materials_of(instance.record);
            assert!(materials.all(|id| replica.scene.material(id).is_some()));
            (
                instance.record.entity,
                replica.scene.mesh(instance.record.mesh).unwrap().asset,
                instance.record.chunk.map(|it| it.0),
            )
        });
    assert_eq!(drawn.collect::<BTreeSet<_>>(), expected);
    assert_eq!(replica.rows.len(), census.entities.len());
    assert_eq!(replica.scene.frames().count(), census.entities.len());
}

proptest! {
    #![proptest_config(ProptestConfig {
        // `PROPTEST_CASES` still scales it.
        cases: ProptestConfig::default().cases.div_ceil(4),
        failure_persistence: Some(Box::new(FileFailurePersistence::WithSource("regressions"))),
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_requests_leave_nothing_dangling_and_every_copy_equal(requests in vec(request(), 1..60)) {
        let mut run = Run::new();
        for (plans, then) in requests {
            run.request(plans, then);
        }
    }
}
