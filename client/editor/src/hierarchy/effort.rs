//! Counts of what the hierarchy touches, by which tests see that a cost does not grow with the world.
//! Outside of tests nothing is counted.

#[derive(Clone, Copy)]
pub enum Unit {
    /// An entity's row.
    Row,
    /// A page of a list of siblings.
    Page,
}

#[cfg(test)]
thread_local! {
    static SPENT: std::cell::Cell<[usize; 2]> = const { std::cell::Cell::new([0; 2]) };
}

#[cfg(not(test))]
pub fn touch(_: Unit) {}

#[cfg(test)]
pub fn touch(unit: Unit) {
    let mut spent = SPENT.get();
    spent[unit as usize] += 1;
    SPENT.set(spent);
}

/// How many rows and pages some work touches.
#[cfg(test)]
pub fn of(work: impl FnOnce()) -> [usize; 2] {
    SPENT.take();
    work();
    SPENT.take()
}
