//! Counts of what the models touch, by which tests see that a cost does not grow with the world.
//! Outside of tests nothing is counted.

#[derive(Clone, Copy)]
pub enum Unit {
    /// An entity's row.
    Row,
    /// A page of a list of siblings.
    Page,
    /// An instance that is measured or tested.
    Instance,
}

#[cfg(test)]
thread_local! {
    static SPENT: std::cell::Cell<[usize; 3]> = const { std::cell::Cell::new([0; 3]) };
}

#[cfg(not(test))]
pub fn touch(_: Unit) {}

#[cfg(test)]
pub fn touch(unit: Unit) {
    let mut spent = SPENT.get();
    spent[unit as usize] += 1;
    SPENT.set(spent);
}

/// How many rows, pages and instances some work touches.
#[cfg(test)]
pub fn of(work: impl FnOnce()) -> [usize; 3] {
    SPENT.take();
    work();
    SPENT.take()
}
