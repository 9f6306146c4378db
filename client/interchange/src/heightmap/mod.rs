//! A heightmap as a new terrain, or as the new heights of the terrain that it made before.

mod grid;
mod openexr;
mod pixels;
mod raw;
mod source;

use std::path::Path;

use jarvig_protocol::components::{Described, Terrain};
use jarvig_protocol::{Command, EntityDetails, EntityUuid, FieldId, PropertyValue};

use self::grid::{Grid, respaced};
use self::pixels::Pixels;
pub(crate) use self::source::without_heightmap_source;
use self::source::{Source, hex};
use crate::file::{Budget, read_regular};
use crate::find::{has_extension, has_image_extension};
use crate::names::{file_name, model_name};
use crate::reimport::of_folder;
use crate::report::{ImportError, Result, refuse};
use crate::{Model, ReimportMode};

/// Files that have no header, with the bytes of a pixel.
const RAW_EXTENSIONS: [(&str, usize); 3] = [("r16", 2), ("raw", 2), ("r32", 4)];
/// All but EXR are here to be refused for what they are.
const OTHER_EXTENSIONS: [&str; 4] = ["exr", "bmp", "tif", "tiff"];
/// More than the largest heightmap takes with four bytes a pixel and no compression.
const FILE_BYTES: usize = 2 << 30;

/// How large a heightmap is. What is left out stays as it was, if the file has a terrain already.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeightmapScale {
    /// The metres between two pixels. The default is 1.
    pub spacing: Option<f64>,
    /// The metres from black up to white. The default is an eighth of the terrain's size.
    pub height: Option<f64>,
    /// The pixels in a row of a RAW file. The default follows from its length.
    pub width: Option<u32>,
}

/// Whether a file's name says that it is an image, and so can be meant as a heightmap.
pub fn is_heightmap(path: &Path) -> bool {
    has_image_extension(path) || is_raw_heightmap(path) || has_extension(path, &OTHER_EXTENSIONS)
}

/// Whether it is named as a file of bare heights, which can be nothing else.
pub fn is_raw_heightmap(path: &Path) -> bool {
    raw_pixel_bytes(path).is_some()
}

fn raw_pixel_bytes(path: &Path) -> Option<usize> {
    let known = (RAW_EXTENSIONS.iter()).find(|(known, _)| has_extension(path, &[known]));
    known.map(|(_, bytes)| *bytes)
}

/// One entity with a Terrain. The image's top is towards −Z, and its left towards −X.
pub fn read_heightmap(path: &Path, scale: HeightmapScale) -> Result<Model> {
    Heightmap::open(path)?.create(None, scale)
}

/// A heightmap's file, not yet decoded.
pub struct Heightmap<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
    content: String,
    folder: String,
}

/// A terrain as a heightmap alone makes it.
struct Ground {
    terrain: Terrain,
    source: Source,
    warnings: Vec<String>,
}

impl<'a> Heightmap<'a> {
    /// Reads the file's bytes.
    pub fn open(path: &'a Path) -> Result<Self> {
        if (path.metadata()).is_ok_and(|about| about.len() > FILE_BYTES as u64) {
            let limit = FILE_BYTES >> 30;
            refuse!(limit: "it is larger than the limit of {limit} GiB for a heightmap");
        }
        let bytes = read_regular(path, FILE_BYTES, &Budget::default())?;
        Ok(Self {
            path,
            content: source::content_hash(&bytes),
            folder: hex(of_folder(path).into()),
            bytes,
        })
    }

    /// Which of a world's terrains it is a version of, if any, and a warning about those of its
    /// name that it leaves alone. They need not have their heights.
    pub fn find_terrain<'t>(
        &self,
        terrains: &'t [EntityDetails],
        versions: ReimportMode,
    ) -> (Option<&'t EntityDetails>, Option<String>) {
        /// From the closest to the loosest.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum Match {
            Folder,
            Content,
            FileName,
            /// Version 0.1.0 recorded no source.
            EntityName,
        }
        let (file, name) = (file_name(self.path), model_name(self.path));
        let likeness = |terrain: &EntityDetails| match Source::of(terrain) {
            Some(source) if source.file != file => None,
            Some(source) if source.folders.contains(&self.folder) => Some(Match::Folder),
            Some(source) if source.content == self.content => Some(Match::Content),
            Some(_) => Some(Match::FileName),
            None => (terrain.name == name).then_some(Match::EntityName),
        };
        let namesakes = terrains.iter().filter_map(|it| Some((likeness(it)?, it)));
        let best = namesakes.clone().min_by_key(|(likeness, _)| *likeness);
        let Some((best, terrain)) = best.filter(|_| versions != ReimportMode::AsNew) else {
            return (None, None);
        };
        if best > Match::Content && versions != ReimportMode::Update {
            let warning = "the world has another terrain of this name, which is not known to come \
                from this folder, so this one is added beside it; `import --update` would replace it";
            return (None, Some(warning.into()));
        }
        let count = namesakes.filter(|(likeness, _)| *likeness == best).count();
        let warning =
            format!("{count} terrains came from this file, and only the first follows it");
        (Some(terrain), (count > 1).then_some(warning))
    }

    /// A new entity, at the scale of the terrain `like` where `scale` says nothing.
    pub fn create(self, like: Option<&EntityDetails>, scale: HeightmapScale) -> Result<Model> {
        let (name, root) = (model_name(self.path), Some(EntityUuid::random()));
        let (terrain, source) = (like.and_then(component), like.and_then(Source::of));
        let new = self.ground(terrain.as_ref(), source.as_ref(), scale)?;
        Ok(Model {
            root,
            commands: vec![Command::CreateEntity {
                uuid: root,
                name,
                parent: None,
                components: vec![new.terrain.to_data(), new.source.to_data()],
            }],
            warnings: new.warnings,
            ..Model::default()
        })
    }

    /// What gives an entity's terrain these heights: nothing, if they are those of its last import.
    pub fn update(self, entity: &EntityDetails, scale: HeightmapScale) -> Result<Model> {
        let mut model = Model {
            root: Some(entity.uuid),
            ..Model::default()
        };
        let Some(old) = component::<Terrain>(entity) else {
            refuse!("its terrain was removed during the import");
        };
        let source = Source::of(entity);
        let is_same_file = source.as_ref().is_some_and(|it| it.content == self.content);
        if is_same_file && scale == HeightmapScale::default() {
            return Ok(model);
        }
        let mut new = self.ground(Some(&old), source.as_ref(), scale)?;
        model.warnings = new.warnings;
        let old_grid = source.as_ref().map(|source| Grid::of(source.pixels));
        let (grid, mut terrain) = (Grid::of(new.source.pixels), old.clone());

        let imported = source.as_ref().map(|source| &source.heights);
        if imported != Some(&new.source.heights) && new.terrain.heights != old.heights {
            if imported != Some(&hex(old.heights.digest())) {
                let warning = "the file's heights replace what was sculpted; undo brings that back";
                model.warnings.push(warning.into());
            }
            terrain.heights = new.terrain.heights;
        }
        let old_reach = old_grid.map_or(old.ground().reach(), |grid| grid.reach());
        let (is_resized, is_respaced) = (
            old_reach != grid.reach(),
            new.terrain.spacing != old.spacing,
        );
        if is_resized && scale.spacing.is_none() && new.terrain.size != old.size {
            let (was, is) = (old.size, new.terrain.size);
            let spacing = new.terrain.spacing / grid.step() * was / is;
            model.warnings.push(format!(
                "it has another number of pixels, so the terrain of {was} m is now {is} m wide; to \
                 keep its size, undo this and import it with `--spacing {spacing}`"
            ));
        }
        if is_resized || is_respaced {
            (terrain.size, terrain.spacing) = (new.terrain.size, new.terrain.spacing);
        }
        if let Some(old_grid) = old_grid {
            terrain.holes = terrain.holes.minus(&old_grid.margin());
        }
        // A new spacing alone stretches paint and holes along with the ground.
        if is_resized && is_respaced {
            for field in &Terrain::PLANES[1..] {
                if let Some(PropertyValue::Heights(plane)) = terrain.get(*field) {
                    let plane = respaced(&plane, terrain.spacing / old.spacing, grid.reach());
                    terrain.set(*field, &PropertyValue::Heights(plane));
                }
            }
        }
        terrain.holes = terrain.holes.plus(&new.terrain.holes);

        let set = |field: FieldId| {
            Some(Command::SetProperty {
                target: entity.uuid,
                component: Terrain::TYPE,
                field,
                value: terrain
                    .get(field)
                    .filter(|value| old.get(field).as_ref() != Some(value))?,
            })
        };
        let fields = Terrain::info().fields.iter();
        model.commands = fields.filter_map(|field| set(field.id)).collect();
        if !model.commands.is_empty() || source.is_none() {
            let folders = source.into_iter().flat_map(|source| source.folders);
            new.source.folders.extend(folders);
            model.commands.extend(new.source.store_in(entity));
        }
        Ok(model)
    }

    fn ground(
        self,
        old: Option<&Terrain>,
        source: Option<&Source>,
        scale: HeightmapScale,
    ) -> Result<Ground> {
        let mut warnings = Vec::new();
        let mut pixels = match raw_pixel_bytes(self.path) {
            // Some programs name a PNG as they were told to.
            Some(depth) if !self.bytes.starts_with(pixels::PNG_SIGNATURE) => {
                let earlier = source.map(|source| source.pixels);
                raw::read(&self.bytes, depth, scale.width, earlier, &mut warnings)?
            }
            _ => Pixels::decode(&self.bytes, &mut warnings)?,
        };
        drop(self.bytes);
        let grid = Grid::of(pixels.size);
        let old_step = source.map_or(1.0, |source| Grid::of(source.pixels).step());
        let spacing = match (scale.spacing, old) {
            (None, Some(old)) => old.spacing * (grid.step() / old_step),
            (given, _) => given.unwrap_or(1.0) * grid.step(),
        };
        let size = f64::from(2 * grid.reach()) * spacing;
        check(Terrain::SPACING, spacing)?;
        check(Terrain::SIZE, size)?;

        let height = scale.height.or(source.and_then(|source| source.height));
        let height = pixels.fit(height, size / 8.0, &mut warnings)?;
        let heights = grid.heights(&pixels, height.unwrap_or(1.0));
        warnings.extend(grid.warning(spacing));
        Ok(Ground {
            source: Source {
                file: file_name(self.path),
                folders: [self.folder].into(),
                content: self.content,
                pixels: pixels.size,
                height,
                heights: hex(heights.digest()),
            },
            terrain: Terrain {
                size,
                spacing,
                heights,
                holes: grid.margin(),
                ..Terrain::default()
            },
            warnings,
        })
    }
}

fn check(field: FieldId, value: f64) -> Result<()> {
    let Some(field) = Terrain::info().field(field) else {
        return Ok(());
    };
    let named = |cause| ImportError::new(format_args!("the terrain's {}: {cause}", field.name));
    field.kind.check(value.into()).map(drop).map_err(named)
}

fn component<T: Described>(entity: &EntityDetails) -> Option<T> {
    Some(T::from_known_fields(entity.component(T::TYPE)?))
}
