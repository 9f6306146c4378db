//! From one glTF primitive to indexed triangles with unit normals and finite numbers.

use std::collections::BTreeMap;

use jarvig_protocol::blob::Primitive;
use jarvig_protocol::limits;

use super::attributes::uv_set;
use super::morph::Morph;
use super::skin::{Influences, Pose};
use super::streams::Streams;
use super::topology::{Topology, compact};
use super::{normals, tangents, vertex_bytes};
use crate::file::{Accessor, Document, Int, schema};
use crate::material::Surface;
use crate::report::{At, Result, Warnings, refuse};

pub struct PrimitiveReader<'a> {
    pub document: &'a Document<'a>,
    pub place: &'a str,
    pub warnings: &'a mut Warnings,
}

/// The vertices that a primitive's triangles use.
pub(super) struct Vertices<'a> {
    document: &'a Document<'a>,
    streams: Streams<'a>,
    used: Vec<u32>,
    /// The morph targets that count, each with its weight.
    targets: Vec<(&'a BTreeMap<String, Int>, f32)>,
}

impl PrimitiveReader<'_> {
    /// `None` if the primitive has no triangles.
    pub fn read(
        mut self,
        json: &schema::Primitive,
        surface: Surface,
        morph: &Morph,
        pose: Option<&Pose>,
    ) -> Result<Option<Primitive>> {
        // Even an empty primitive costs something, as each skinned node reads its mesh again.
        self.document.budget.unpack(size_of::<Primitive>())?;
        let topology = match json.mode {
            Some(Int(0..=3)) => return Ok(self.skip("points and lines are skipped")),
            Some(Int(4)) | None => Topology::List,
            Some(Int(5)) => Topology::Strip,
            Some(Int(6)) => Topology::Fan,
            Some(mode) => refuse!("mode {mode} is unknown"),
        };
        let streams = Streams::open(self.document, json)?;
        let topology = if streams.is_list() {
            Topology::List
        } else {
            topology
        };
        let Some(count) = streams.attribute("POSITION")?.map(|found| found.count) else {
            return Ok(self.skip("it has no positions, and is skipped"));
        };
        let mut indices = self.read_triangles(&streams, topology, count)?;
        if indices.is_empty() {
            return Ok(self.skip("it has no triangles, and is skipped"));
        }
        if !json.targets.is_empty() {
            self.warn("morph targets are fixed at their default weights");
        }

        let vertices = Vertices {
            document: self.document,
            used: compact(&mut indices, count),
            streams,
            targets: morph.targets_of(json, self.document.budget)?,
        };
        let [uv0, uv1] = surface.uv_sources.0.map(|set| format!("TEXCOORD_{set}"));
        let mut primitive = Primitive {
            positions: vertices.read("POSITION", [0.0; 3])?,
            normals: vertices.read("NORMAL", [0.0; 3])?,
            tangents: vertices.read("TANGENT", [1.0; 4])?,
            uv0: vertices.read(&uv0, [0.0; 2])?,
            uv1: vertices.read(&uv1, [0.0; 2])?,
            colors: vertices.read("COLOR_0", [1.0; 4])?,
            attributes: Vec::new(),
            indices,
        };
        if let Some(pose) = pose {
            pose.apply(&mut primitive, &vertices.influences()?)?;
        }
        if !(primitive.positions.as_flattened().iter()).all(|x| x.is_finite()) {
            refuse!("a position is not finite");
        }
        self.warn_of_missing_uvs(json, surface);
        self.mend_surface(&mut primitive);
        self.read_attributes(json, &vertices, surface, &mut primitive)?;
        self.complete_frames(&mut primitive, surface)?;
        Ok(Some(primitive))
    }

    fn read_triangles(
        &mut self,
        streams: &Streams<'_>,
        topology: Topology,
        vertices: usize,
    ) -> Result<Vec<u32>> {
        let accessor = streams.indices()?;
        let count = accessor.as_ref().map_or(vertices, |found| found.count);
        let corners = topology.corners(count);
        self.document.budget.reserve(corners, size_of::<u32>())?;
        if topology == Topology::List && corners != count {
            self.warn("its last triangle is incomplete, and is skipped");
        }
        let indices = match accessor {
            Some(accessor) => accessor.indices().at("indices")?,
            None => (0..count as u32).collect(),
        };
        match indices.iter().max() {
            Some(&index) if index as usize >= vertices => {
                refuse!("index {index} is past its {vertices} vertices")
            }
            _ => Ok(topology.to_list(indices)),
        }
    }

    fn warn_of_missing_uvs(&mut self, json: &schema::Primitive, surface: Surface) {
        for set in (0..limits::VERTEX_SETS).filter(|set| surface.uv_used >> set & 1 == 1) {
            let name = format!("TEXCOORD_{}", surface.uv_sources.renumber(set));
            if !json.attributes.contains_key(&name) {
                self.warn(&format!("it lacks the {name} that its material reads"));
            }
        }
    }

    /// Mends texture coordinates and colours.
    fn mend_surface(&mut self, primitive: &mut Primitive) {
        for uvs in [&mut primitive.uv0, &mut primitive.uv1] {
            let faulty = uvs.as_flattened_mut().iter_mut().filter(|x| !x.is_finite());
            if faulty.map(|x| *x = 0.0).count() > 0 {
                self.warn("texture coordinates that are not finite are set to 0");
            }
        }
        let mut is_changed = false;
        for x in primitive.colors.as_flattened_mut() {
            is_changed |= !(-1e-3..=1.001).contains(x);
            *x = if x.is_nan() { 1.0 } else { x.clamp(0.0, 1.0) };
        }
        if is_changed {
            self.warn("vertex colours are out of range, and are clamped");
        }
    }

    /// Ensures that there are normals, and tangents if the material needs them.
    fn complete_frames(&mut self, primitive: &mut Primitive, surface: Surface) -> Result<()> {
        let corners = primitive.indices.len();
        if primitive.normals.is_empty() {
            // glTF has the file's tangents ignored in this case.
            primitive.tangents.clear();
            // At worst, every corner becomes a vertex.
            (self.document.budget).unpack(corners * vertex_bytes(primitive))?;
            normals::make_flat(primitive);
        } else if normals::mend(primitive) {
            self.warn("normals that are zero or not finite are computed from the triangles");
        }

        let set = (surface.tangent_uv_set).filter(|&set| !uv_set(primitive, set).is_empty());
        if !tangents::normalize(&mut primitive.tangents) {
            primitive.tangents.clear();
            self.warn(match set {
                Some(_) => "some tangents are zero or not finite, so all are computed afresh",
                None => "some tangents are zero or not finite, so all are left out",
            });
        }
        if let (Some(set), true) = (set, primitive.tangents.is_empty()) {
            let vertex = vertex_bytes(primitive) + size_of::<[f32; 4]>();
            self.document.budget.unpack(corners * vertex)?;
            tangents::generate(primitive, set);
        }
        Ok(())
    }

    pub(super) fn warn(&mut self, cause: &str) {
        self.warnings.add(self.place, cause);
    }

    fn skip(&mut self, cause: &str) -> Option<Primitive> {
        self.warn(cause);
        None
    }
}

impl Vertices<'_> {
    /// How many numbers an attribute has at a vertex.
    pub fn width(&self, name: &str) -> Result<usize> {
        Ok(self.streams.attribute(name)?.map_or(0, |found| found.width))
    }

    /// An attribute's morphed value at each used vertex, or nothing if the primitive lacks it.
    pub fn read<const N: usize>(&self, name: &str, fill: [f32; N]) -> Result<Vec<[f32; N]>> {
        let Some(accessor) = self.streams.attribute(name)? else {
            return Ok(Vec::new());
        };
        let accessor = self.checked(name, accessor, N)?;
        let values = self.used.iter().map(|&i| accessor.floats(i as usize, fill));
        let mut values: Vec<_> = values.collect();
        for &(target, weight) in &self.targets {
            let Some(&index) = target.get(name) else {
                continue;
            };
            // A target leaves a tangent's sign alone.
            let width = if name == "TANGENT" { 3 } else { N };
            let offsets = Accessor::open(self.document, index).at(name);
            let offsets = offsets.and_then(|found| self.checked(name, found, width));
            let offsets = offsets.at("targets")?;
            for (value, &vertex) in values.iter_mut().zip(&self.used) {
                let offset = offsets.floats(vertex as usize, [0.0; N]);
                (value.iter_mut().zip(offset)).for_each(|(x, offset)| *x += weight * offset);
            }
        }
        Ok(values)
    }

    /// Checks that an accessor has `needed` numbers for each used vertex, and charges the budget
    /// for reading them.
    fn checked<'b>(
        &self,
        name: &str,
        mut accessor: Accessor<'b>,
        needed: usize,
    ) -> Result<Accessor<'b>> {
        let (count, width, is_color) = (accessor.count, accessor.width, name.starts_with("COLOR_"));
        if width != needed && !(is_color && width == 3) {
            refuse!("{name}: its elements have {width} numbers, and need {needed}");
        }
        if let Some(last) = self.used.last().filter(|&&last| last as usize >= count) {
            refuse!("{name}: it has {count} elements, and vertex {last} is used");
        }
        // Integer colours can only be fractions, whether or not the exporter says so.
        accessor.normalized |= is_color;
        (self.document.budget).reserve(self.used.len(), needed * size_of::<f32>())?;
        Ok(accessor)
    }

    fn influences(&self) -> Result<Vec<Influences>> {
        let mut sets = Vec::new();
        loop {
            let joints = self.read(&format!("JOINTS_{}", sets.len()), [0.0; 4])?;
            let weights = self.read(&format!("WEIGHTS_{}", sets.len()), [0.0; 4])?;
            if joints.is_empty() || weights.is_empty() {
                return Ok(sets);
            }
            sets.push(Influences { joints, weights });
        }
    }
}
