use foldhash::HashSet;

use super::*;
use crate::hierarchy::WorldOutlinerModel;
use crate::hierarchy::tree::Tree;

fn named(number: u64, parent: u64, name: &str) -> EntityOutlineInfo {
    EntityOutlineInfo {
        name: name.into(),
        ..row(number, parent)
    }
}

fn finish(model: &mut WorldOutlinerModel) -> String {
    while model.is_searching() {
        model.search_on(3);
    }
    drawn(model)
}

fn search(model: &mut WorldOutlinerModel, query: &str) -> String {
    model.set_query(query.into());
    finish(model)
}

#[test]
fn a_search_ignores_case_matches_name_class_or_uuid_and_keeps_ancestors() {
    let mut model = model([
        named(1, 0, "Hall"),
        named(2, 1, "Red Lamp"),
        named(3, 2, "Bulb"),
        mesh(4, 1),
        named(0xabcdef, 0, "Straße ΟΔΟΣ"),
    ]);
    model.set_expanded(Entity(uuid(1)), false);
    assert_eq!(search(&mut model, "LAMP red"), "World .Hall ..Red Lamp");
    assert_eq!(model.match_count(), Some(1));
    assert_eq!(search(&mut model, "mesh"), "World .Hall ..4");
    let whole = uuid(0xabcdef).to_string().to_uppercase();
    for query in [&whole, "abcdef", "STRASSE", "οδος"] {
        assert_eq!(search(&mut model, query), "World .Straße ΟΔΟΣ");
    }
    assert_eq!(search(&mut model, "0"), "World", "every uuid has a 0");
    assert_eq!(search(&mut model, " "), "World .Hall .Straße ΟΔΟΣ");
}

#[test]
fn a_slice_looks_at_no_more_rows_than_it_is_given() {
    let mut model = model((1..=5000).map(|number| named(number, 0, "Stone")));
    model.set_query("stone".into());
    assert_eq!(model.match_count(), Some(0));
    model.search_on(100);
    assert_eq!(model.match_count(), Some(100));
    assert!(model.is_searching());
}

#[test]
fn a_search_that_has_followed_changes_lists_what_a_new_one_does() {
    const ROWS: u64 = 24;
    let mut seed = 7_u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % below
    };
    let (mut live, mut lists) = (model([]), HashSet::default());
    for round in 0..3000 {
        if round % 10 == 0 {
            live.set_query(String::new());
            live.set_query("lamp".into());
        }
        let (number, parent) = (1 + random(ROWS), random(ROWS));
        let parent = Some(parent).filter(|it| *it < number && live.info(uuid(*it)).is_some());
        let name = format!("{}{number}", ["Lamp", "Box", "Box"][random(3) as usize]);
        let change = match random(4) {
            // Its children move to World, as on the server.
            0 => {
                let children = live.entities().filter(|it| it.parent == Some(uuid(number)));
                let orphan = |child: &EntityOutlineInfo| EntityOutlineInfo {
                    parent: None,
                    ..child.clone()
                };
                delta(&[number], children.map(orphan))
            }
            _ => delta(&[], [named(number, parent.unwrap_or(0), &name)]),
        };
        live.apply(change, |_| false);
        live.search_on(random(5) as usize);
        if round % 10 >= 7 {
            let mut fresh = model(live.entities().cloned());
            assert_eq!(finish(&mut live), search(&mut fresh, "lamp"), "{round}");
            assert_eq!(live.match_count(), fresh.match_count());
            lists.insert(drawn(&live));
        }
    }
    assert!(lists.len() > 100);
}

#[test]
fn remembered_folds_wait_for_their_rows_and_forget_the_dead() {
    let mut model = WorldOutlinerModel::default();
    model.restore_folds([(Entity(uuid(1)), false), (Entity(uuid(9)), false)].into());
    model.adopt(Tree::new(vec![row(1, 0), row(2, 1)]), |_| false);
    assert_eq!(drawn(&model), "World .1");
    assert_eq!(model.folds().len(), 1);
}

#[test]
fn classes_and_uuids_count_only_while_no_name_matches() {
    let floor = |number, name: &str| EntityOutlineInfo {
        name: name.into(),
        class: Some(Class::Block),
        ..row(number, 0)
    };
    let mut model = model([floor(1, "Floor A"), floor(2, "Floor B")]);
    assert_eq!(search(&mut model, "floor b"), "World .Floor B");
    model.apply(delta(&[2], []), |_| false);
    assert_eq!(finish(&mut model), "World .Floor A");
    model.apply(delta(&[], [floor(3, "Floor B2")]), |_| false);
    assert_eq!(finish(&mut model), "World .Floor B2");
}
