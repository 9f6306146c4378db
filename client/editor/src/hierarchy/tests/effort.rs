use super::*;
use crate::hierarchy::effort;

/// The rows and the pages that a scroll, an insert, a rename, a fold and a delete each touch.
fn efforts(rows: u64, parent_of: fn(u64) -> u64) -> [[usize; 2]; 5] {
    // Even numbers, so that there is room between any two.
    let mut model = model((1..=rows).map(|it| row(2 * it, 2 * parent_of(it))));
    model.set_page(40.0);
    let (middle, parent) = (rows + 11, 2 * parent_of(rows / 2 + 5));
    let renamed = EntityOutlineInfo {
        name: "Lamp".into(),
        ..row(middle, parent)
    };
    [
        effort::of(|| {
            model.scroll_by(rows as f64 / 2.0);
            assert_eq!(
                model.rows_from(model.scroll() as usize).take(40).count(),
                40
            );
        }),
        effort::of(|| model.apply(delta(&[], [row(middle, parent)]), |_| false)),
        effort::of(|| model.apply(delta(&[], [renamed]), |_| false)),
        effort::of(|| {
            model.set_expanded(Entity(uuid(parent)), false);
            model.set_expanded(Entity(uuid(parent)), true);
        }),
        effort::of(|| model.apply(delta(&[middle], []), |_| false)),
    ]
}

#[test]
fn an_edit_touches_as_many_rows_in_a_large_world_as_in_a_small_one() {
    let grouped: fn(u64) -> u64 = |it| match (it - 1) % 100 {
        0 => 0,
        after => it - after,
    };
    let flat: fn(u64) -> u64 = |it| u64::from(it > 1);
    for parent_of in [grouped, flat] {
        let [small, large] = [1_000, 100_000].map(|rows| efforts(rows, parent_of));
        assert_eq!(small.map(|it| it[0]), large.map(|it| it[0]));
        // A hundred times as many siblings are one more level of pages.
        assert!(
            large.iter().all(|&[rows, pages]| rows < 60 && pages < 24),
            "{large:?}"
        );
    }
}
