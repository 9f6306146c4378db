//! Which panels are open, and where each is docked.

use egui::{Id, Vec2, vec2};
use egui_tiles::{Container, Linear, LinearDir, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};

use super::theme;

/// The room that the default shares are worked out for.
const FIRST_SIZE: Vec2 = vec2(
    1280.0,
    720.0 - theme::BAR - theme::stage::TOOLBAR - theme::STATUS_BAR,
);
/// In a small window the panels shrink, so that the views keep this much of it.
const LEAST_FOR_VIEWS: f32 = 0.42;
/// Far more than the panels need in any arrangement.
const MOST_TILES: usize = 100;

/// A panel that can be docked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pane {
    Viewport,
    SideView,
    Outliner,
    Inspector,
    Content,
    History,
    Log,
}

impl Pane {
    pub const ALL: [Self; 7] = [
        Self::Viewport,
        Self::SideView,
        Self::Outliner,
        Self::Inspector,
        Self::Content,
        Self::History,
        Self::Log,
    ];

    pub const fn title(self) -> &'static str {
        match self {
            Self::Viewport => "Viewport",
            Self::SideView => "Side view",
            Self::Outliner => "Outliner",
            Self::Inspector => "Inspector",
            Self::Content => "Content",
            Self::History => "History",
            Self::Log => "Output log",
        }
    }
}

/// Every panel is in it once. A closed one keeps its place, unseen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Layout {
    pub tree: Tree<Pane>,
    /// The room in which the shares were last worked out.
    size: [f32; 2],
}

#[derive(Deserialize)]
struct Unchecked {
    tree: Tree<Pane>,
    size: [f32; 2],
}

impl TryFrom<Unchecked> for Layout {
    type Error = &'static str;

    fn try_from(Unchecked { tree, size }: Unchecked) -> Result<Self, Self::Error> {
        let is_length = |it: &f32| (1e-6..1e6).contains(it);
        let (mut seen, mut panes, mut due) = (Vec::new(), Vec::new(), Vec::from_iter(tree.root));
        let mut tiles = Tiles::default();
        while let Some(id) = due.pop() {
            let tile = tree.tiles.get(id).ok_or("a tile is missing")?;
            if seen.contains(&id) || seen.len() > MOST_TILES || id.0 > u32::MAX.into() {
                return Err("the tiles are no tree");
            }
            match tile {
                Tile::Pane(pane) => panes.push(*pane),
                Tile::Container(Container::Linear(it))
                    if !it.shares.iter().all(|(_, share)| is_length(share)) =>
                {
                    return Err("a share is out of range");
                }
                Tile::Container(container) => due.extend(container.children()),
            }
            seen.push(id);
            tiles.insert(id, tile.clone());
            tiles.set_visible(id, tree.is_visible(id) || tile.is_container());
        }
        tiles.recompute_next_tile_id();
        let is_whole =
            panes.len() == Pane::ALL.len() && Pane::ALL.iter().all(|it| panes.contains(it));
        match seen.first() {
            Some(root) if is_whole && size.iter().all(is_length) => {
                Ok(Self::new(*root, tiles, size))
            }
            _ => Err("a panel is missing"),
        }
    }
}

impl Default for Layout {
    fn default() -> Self {
        use LinearDir::{Horizontal, Vertical};
        let mut tiles = Tiles::default();
        let mut tabs = |panes: &[Pane]| {
            let panes = panes.iter().map(|pane| tiles.insert_pane(*pane)).collect();
            tiles.insert_tab_tile(panes)
        };
        let drawer = tabs(&[Pane::Content, Pane::Log]);
        let [outliner, history] = [Pane::Outliner, Pane::History].map(|it| tabs(&[it]));
        let [main, side] = [Pane::Viewport, Pane::SideView].map(|it| tabs(&[it]));
        let inspector = tabs(&[Pane::Inspector]);
        let mut split = |direction, parts: &[(TileId, f32)]| {
            let mut linear = Linear::new(direction, parts.iter().map(|it| it.0).collect());
            share_out(&mut linear, parts);
            tiles.insert_container(linear)
        };
        let (left, right) = (theme::OUTLINER_WIDTH, theme::INSPECTOR_WIDTH);
        let above = FIRST_SIZE.y - theme::DRAWER_HEIGHT;
        let column = split(Vertical, &[(outliner, 0.63), (history, 0.37)]);
        let views = split(Horizontal, &[(main, 0.58), (side, 0.42)]);
        let middle = split(Vertical, &[(views, above), (drawer, theme::DRAWER_HEIGHT)]);
        let between = FIRST_SIZE.x - left - right;
        let root = split(
            Horizontal,
            &[(column, left), (middle, between), (inspector, right)],
        );
        let mut layout = Self::new(root, tiles, FIRST_SIZE.into());
        layout.close(Pane::SideView);
        layout
    }
}

/// Shares average 1, which is what a newly docked panel gets.
fn share_out(linear: &mut Linear, lengths: &[(TileId, f32)]) {
    let total: f32 = lengths.iter().map(|it| it.1).sum();
    for (child, length) in lengths {
        (linear.shares).set_share(*child, length * lengths.len() as f32 / total);
    }
}

impl Layout {
    fn new(root: TileId, tiles: Tiles<Pane>, size: [f32; 2]) -> Self {
        let tree = Tree::new(Id::unique("dock"), root, tiles);
        Self { tree, size }
    }

    pub fn is_open(&self, pane: Pane) -> bool {
        (self.tree.tiles.find_pane(&pane)).is_some_and(|tile| self.tree.is_visible(tile))
    }

    /// Whether it is open, and not behind another tab.
    pub fn shows(&self, pane: Pane) -> bool {
        let tiles = &self.tree.tiles;
        let mut path = std::iter::successors(tiles.find_pane(&pane), |it| tiles.parent_of(*it));
        let is_in_front = |tile| match tiles.parent_of(tile).and_then(|it| tiles.get_container(it))
        {
            Some(Container::Tabs(tabs)) => tabs.next_active(tiles) == Some(tile),
            _ => true,
        };
        self.is_open(pane) && path.all(is_in_front)
    }

    /// Where it was last drawn.
    pub fn rect(&self, pane: Pane) -> Option<egui::Rect> {
        self.tree.tiles.rect(self.tree.tiles.find_pane(&pane)?)
    }

    /// Opens a panel where it last was, and brings its tab to the front.
    pub fn open(&mut self, pane: Pane) {
        if let Some(tile) = self.tree.tiles.find_pane(&pane) {
            self.tree.set_visible(tile, true);
            self.tree.make_active(|id, _| id == tile);
        }
    }

    pub fn close(&mut self, pane: Pane) {
        if let Some(tile) = self.tree.tiles.find_pane(&pane) {
            self.tree.set_visible(tile, false);
        }
    }

    /// Follows the window's size: the views take up the difference, and panels keep their own.
    pub fn fit(&mut self, size: Vec2) {
        if Vec2::from(self.size) != size && size.min_elem() >= 1.0 {
            let old = std::mem::replace(&mut self.size, size.into());
            if let Some(root) = self.tree.root {
                self.stretch(root, old.into(), size);
            }
        }
    }

    fn holds_view(&self, tile: TileId) -> bool {
        match self.tree.tiles.get(tile) {
            Some(Tile::Container(it)) => it.children().any(|child| self.holds_view(*child)),
            Some(Tile::Pane(Pane::Viewport | Pane::SideView)) => self.tree.is_visible(tile),
            _ => false,
        }
    }

    fn stretch(&mut self, tile: TileId, old: Vec2, new: Vec2) {
        let Some(Container::Linear(linear)) = self.tree.tiles.get_container(tile) else {
            return;
        };
        let axis = usize::from(linear.dir == LinearDir::Vertical);
        let mut children = linear.children.clone();
        children.retain(|child| self.tree.is_visible_in_layout(*child));
        let parts = (children.iter().copied()).zip(linear.shares.split(&children, old[axis]));
        let (views, panels): (Vec<_>, Vec<_>) = parts.partition(|it| self.holds_view(it.0));
        let was: f32 = views.iter().map(|it| it.1).sum();
        if views.is_empty() || panels.is_empty() {
            return;
        }
        let least = new[axis] * LEAST_FOR_VIEWS.min(was / old[axis]);
        let now = (was + new[axis] - old[axis]).max(least);
        let squeeze = (new[axis] - now) / (old[axis] - was);
        let mut lengths: Vec<_> = panels.iter().map(|it| (it.0, it.1 * squeeze)).collect();
        for (child, length) in views {
            let (mut old, mut new) = (old, new);
            (old[axis], new[axis]) = (length, length * now / was);
            lengths.push((child, new[axis]));
            self.stretch(child, old, new);
        }
        if let Some(Tile::Container(Container::Linear(linear))) = self.tree.tiles.get_mut(tile) {
            share_out(linear, &lengths);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_layout_reads_back_with_its_closed_panels() {
        let mut layout = Layout::default();
        layout.close(Pane::Content);
        let read: Layout = serde_json::from_value(json!(layout)).unwrap();
        assert_eq!(read, layout);
        assert!(!read.is_open(Pane::Content) && read.shows(Pane::Log));
    }

    #[test]
    fn a_layout_that_could_not_be_drawn_is_refused() {
        let sound = json!(Layout::default());
        let root = sound["tree"]["root"].to_string();
        let linear = format!("/tree/tiles/tiles/{root}/Container/Linear");
        for (place, value) in [
            (
                format!("{linear}/children/0"),
                sound["tree"]["root"].clone(),
            ),
            (format!("{linear}/children/0"), json!(999)),
            (format!("{linear}/children"), json!([])),
            (format!("{linear}/shares/shares"), json!({ "1": -1.0 })),
            ("/tree/root".into(), Value::Null),
            ("/size/0".into(), json!(0.0)),
        ] {
            let mut damaged = sound.clone();
            *damaged.pointer_mut(&place).unwrap() = value;
            assert!(
                serde_json::from_value::<Layout>(damaged).is_err(),
                "{place}"
            );
        }
    }
}
