//! How far a list of equal rows is scrolled.

/// Counted in rows, so that a list of any length scrolls evenly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scroll {
    /// The rows above the top edge.
    pub top: f64,
    /// The rows that there is room for.
    pub page: f64,
}

impl Scroll {
    /// The nearest place at which a list of `rows` fills the page.
    pub fn within(self, rows: usize) -> Self {
        let top = self.top.min(rows as f64 - self.page).max(0.0);
        Self { top, ..self }
    }
}
