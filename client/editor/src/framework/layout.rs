//! Which panels are open, and where each is docked.

use std::borrow::Cow;

use egui::{Id, Rect, Vec2, vec2};
use egui_tiles::{Container, Linear, LinearDir, SimplificationOptions, Tile, TileId, Tiles, Tree};
use jarvig_view::ViewId;
use serde::{Deserialize, Serialize};

use super::registry::Panel;
use crate::theme;

/// The room that the default shares are worked out for.
const FIRST_SIZE: Vec2 = vec2(
    1280.0,
    720.0 - theme::BAR - theme::viewport::TOOLBAR - theme::STATUS_BAR,
);
/// In a small window the panels shrink, so that the views keep this much of it.
const LEAST_FOR_VIEWS: f32 = 0.42;
/// Far more than the panels need in any arrangement.
const MOST_TILES: usize = 100;

/// Names a panel. Layouts are stored with these names, so one never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pane(pub &'static str);

impl Pane {
    pub const VIEWPORT: Self = Self("Viewport");
    pub const SIDE_VIEW: Self = Self("SideView");
}

impl From<ViewId> for Pane {
    fn from(view: ViewId) -> Self {
        match view {
            ViewId::Main => Self::VIEWPORT,
            ViewId::Side => Self::SIDE_VIEW,
            ViewId::Third => Self("ThirdView"),
            ViewId::Fourth => Self("FourthView"),
        }
    }
}

/// A panel's name in the dock. A stored layout may have some that this editor lacks.
pub type PaneName = Cow<'static, str>;

/// Where a panel is in the default layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DockArea {
    UpperLeft,
    LowerLeft,
    Center,
    /// Its panels start closed.
    BesideCenter,
    Bottom,
    Right,
}

/// Every panel is in it once. A closed one keeps its place, unseen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Layout {
    pub tree: Tree<PaneName>,
    /// The room in which the shares were last worked out.
    size: [f32; 2],
    /// The panel that has the whole dock for now, and where it was last drawn.
    #[serde(skip)]
    pub maximized: Option<(Pane, Rect)>,
}

#[derive(Deserialize)]
struct Unchecked {
    tree: Tree<PaneName>,
    size: [f32; 2],
}

impl TryFrom<Unchecked> for Layout {
    type Error = &'static str;

    fn try_from(Unchecked { tree, size }: Unchecked) -> Result<Self, Self::Error> {
        let is_length = |length: &f32| (1e-6..1e6).contains(length);
        let (mut seen, mut panes, mut due) = (Vec::new(), Vec::new(), Vec::from_iter(tree.root));
        let mut tiles = Tiles::default();
        while let Some(id) = due.pop() {
            let tile = tree.tiles.get(id).ok_or("a tile is missing")?;
            if seen.contains(&id) || seen.len() > MOST_TILES || id.0 > u32::MAX.into() {
                return Err("the tiles are no tree");
            }
            match tile {
                Tile::Pane(name) if panes.contains(&name) => return Err("a panel is there twice"),
                Tile::Pane(name) => panes.push(name),
                Tile::Container(Container::Linear(linear))
                    if !linear.shares.iter().all(|(_, share)| is_length(share)) =>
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
        let is_whole = panes.iter().any(|name| *name == Pane::VIEWPORT.0);
        match seen.first() {
            Some(root) if is_whole && size.iter().all(is_length) => {
                Ok(Self::of_tiles(*root, tiles, size))
            }
            _ => Err("a panel is missing"),
        }
    }
}

/// Shares average 1, which is what a newly docked panel gets.
fn share_out(linear: &mut Linear, lengths: &[(TileId, f32)]) {
    let total: f32 = lengths.iter().map(|(_, length)| length).sum();
    for (child, length) in lengths {
        (linear.shares).set_share(*child, length * lengths.len() as f32 / total);
    }
}

impl Layout {
    /// The default layout.
    pub fn new(panels: &[Panel]) -> Self {
        use DockArea::*;
        use LinearDir::{Horizontal, Vertical};
        let mut tiles = Tiles::default();
        let areas = [Bottom, UpperLeft, LowerLeft, Center, BesideCenter, Right];
        let [drawer, upper, lower, main, side, right_column] = areas.map(|area| {
            let own = panels.iter().filter(|panel| panel.area == area);
            let tabs = Vec::from_iter(own.map(|panel| tiles.insert_pane(panel.pane.0.into())));
            tiles.insert_tab_tile(tabs)
        });
        let mut split = |direction, parts: &[(TileId, f32)]| {
            let mut linear = Linear::new(direction, parts.iter().map(|part| part.0).collect());
            share_out(&mut linear, parts);
            tiles.insert_container(linear)
        };
        let (left, right) = (theme::OUTLINER_WIDTH, theme::INSPECTOR_WIDTH);
        let above = FIRST_SIZE.y - theme::DRAWER_HEIGHT;
        let column = split(Vertical, &[(upper, 0.63), (lower, 0.37)]);
        let views = split(Horizontal, &[(main, 0.58), (side, 0.42)]);
        let middle = split(Vertical, &[(views, above), (drawer, theme::DRAWER_HEIGHT)]);
        let between = FIRST_SIZE.x - left - right;
        let columns = [(column, left), (middle, between), (right_column, right)];
        let root = split(Horizontal, &columns);
        let mut layout = Self::of_tiles(root, tiles, FIRST_SIZE.into());
        let closed = panels.iter().filter(|panel| panel.area == BesideCenter);
        closed.for_each(|panel| layout.close(panel.pane));
        layout
    }

    /// Fits a stored layout to this editor's panels. One that it lacks is added as a tab behind
    /// another of its area. One that this editor lacks is closed.
    pub fn with_panels(mut self, panels: &[Panel]) -> Self {
        let tiles = &mut self.tree.tiles;
        for id in tiles.tile_ids().collect::<Vec<_>>() {
            let is_known = |name: &PaneName| panels.iter().any(|panel| panel.pane.0 == name);
            if tiles.get_pane(&id).is_some_and(|name| !is_known(name)) {
                tiles.set_visible(id, false);
            }
        }
        for panel in panels {
            let tile_of = |pane: Pane| tiles.find_pane(&pane.0.into());
            if tile_of(panel.pane).is_none() {
                let alike = panels.iter().filter(|other| other.area == panel.area);
                let mut neighbours = alike.map(|other| other.pane).chain([Pane::VIEWPORT]);
                let beside = neighbours.find_map(tile_of);
                let Some(parent) = beside.and_then(|tile| tiles.parent_of(tile)) else {
                    return Self::new(panels);
                };
                let tile = tiles.insert_pane(panel.pane.0.into());
                tiles.set_visible(tile, panel.area != DockArea::BesideCenter);
                if let Some(Tile::Container(parent)) = tiles.get_mut(parent) {
                    parent.add_child(tile);
                }
            }
        }
        self
    }

    fn of_tiles(root: TileId, tiles: Tiles<PaneName>, size: [f32; 2]) -> Self {
        let tree = Tree::new(Id::unique("dock"), root, tiles);
        Self {
            tree,
            size,
            maximized: None,
        }
    }

    fn tile(&self, pane: Pane) -> Option<TileId> {
        self.tree.tiles.find_pane(&pane.0.into())
    }

    pub fn is_open(&self, pane: Pane) -> bool {
        (self.tile(pane)).is_some_and(|tile| self.tree.is_visible(tile))
    }

    /// Whether it is open, and not behind another tab.
    pub fn shows(&self, pane: Pane) -> bool {
        let tiles = &self.tree.tiles;
        let mut path = std::iter::successors(self.tile(pane), |tile| tiles.parent_of(*tile));
        let container_of = |tile| tiles.get_container(tiles.parent_of(tile)?);
        let is_in_front = |tile| match container_of(tile) {
            Some(Container::Tabs(tabs)) => tabs.next_active(tiles) == Some(tile),
            _ => true,
        };
        match self.maximized {
            Some((only, _)) => only == pane,
            None => self.is_open(pane) && path.all(is_in_front),
        }
    }

    /// Where it was last drawn.
    pub fn rect(&self, pane: Pane) -> Option<Rect> {
        match self.maximized {
            Some((only, rect)) => (only == pane).then_some(rect),
            None => self.tree.tiles.rect(self.tile(pane)?),
        }
    }

    /// Likewise, if it [shows](Self::shows).
    pub fn shown_rect(&self, pane: Pane) -> Option<Rect> {
        self.rect(pane).filter(|_| self.shows(pane))
    }

    /// Opens a panel where it last was, and brings its tab to the front.
    pub fn open(&mut self, pane: Pane) {
        self.maximized.take_if(|(only, _)| *only != pane);
        if let Some(tile) = self.tile(pane) {
            self.tree.set_visible(tile, true);
            self.tree.make_active(|id, _| id == tile);
        }
    }

    pub fn close(&mut self, pane: Pane) {
        self.maximized.take_if(|(only, _)| *only == pane);
        if let Some(tile) = self.tile(pane) {
            self.tree.set_visible(tile, false);
        }
    }

    /// Opens the four views, two by two, where the viewport is.
    pub fn split_views(&mut self) {
        self.maximized = None;
        self.open(Pane::VIEWPORT);
        let [Some(main), Some(side), Some(third), Some(fourth)] =
            ViewId::ALL.map(|view| self.tile(view.into()))
        else {
            return;
        };
        let tiles = &mut self.tree.tiles;
        let [side, third, fourth] = [side, third, fourth].map(|view| {
            let parent = tiles
                .parent_of(view)
                .and_then(|parent| tiles.get_mut(parent));
            if let Some(Tile::Container(parent)) = parent {
                parent.remove_child(view);
            }
            tiles.set_visible(view, true);
            tiles.insert_tab_tile(vec![view])
        });
        // The views take over the id of the viewport's tabs, and so their place and share.
        let are_tabs =
            |tile: &TileId| matches!(tiles.get_container(*tile), Some(Container::Tabs(_)));
        let place = tiles.parent_of(main).filter(are_tabs).unwrap_or(main);
        if let Some(first) = tiles.get(place).cloned() {
            let first = tiles.insert_new(first);
            let columns = [[first, third], [side, fourth]];
            let columns = columns.map(|column| tiles.insert_vertical_tile(column.into()));
            tiles.insert(place, Container::new_horizontal(columns.into()).into());
        }
        self.tree.simplify(&Self::simplification());
    }

    pub fn simplification() -> SimplificationOptions {
        SimplificationOptions {
            all_panes_must_have_tabs: true,
            ..SimplificationOptions::default()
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
            Some(Tile::Container(group)) => group.children().any(|child| self.holds_view(*child)),
            Some(Tile::Pane(name))
                if ViewId::ALL.iter().any(|view| Pane::from(*view).0 == name) =>
            {
                self.tree.is_visible(tile)
            }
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
        let (views, panels): (Vec<_>, Vec<_>) = parts.partition(|&(tile, _)| self.holds_view(tile));
        let was: f32 = views.iter().map(|(_, length)| length).sum();
        if views.is_empty() || panels.is_empty() {
            return;
        }
        let least = new[axis] * LEAST_FOR_VIEWS.min(was / old[axis]);
        let now = (was + new[axis] - old[axis]).max(least);
        let squeeze = (new[axis] - now) / (old[axis] - was);
        let mut lengths: Vec<_> = panels
            .iter()
            .map(|&(tile, length)| (tile, length * squeeze))
            .collect();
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
