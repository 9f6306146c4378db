//! Typed arrays in buffers. Elements are read one at a time, so a primitive pays only for the
//! vertices that it uses, however large the accessor that it shares.

use std::borrow::Cow;

use super::{Document, Int, schema};
use crate::report::{At, Result, quoted, refuse};

/// How one number is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: Int) -> Result<Self> {
        Ok(match code.0 {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => refuse!("componentType {code} is unknown"),
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The bits of the number at the start of `bytes`.
    #[inline]
    fn bits(self, bytes: &[u8]) -> u32 {
        match self.bytes() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.bits(bytes);
        let (value, largest) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            Self::U8 => (bits as f32, f32::from(u8::MAX)),
            Self::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            Self::U16 => (bits as f32, f32::from(u16::MAX)),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        match normalized {
            true => (value / largest).max(-1.0),
            false => value,
        }
    }
}

/// An accessor whose every element is known to lie within its bytes.
pub struct Accessor<'a> {
    pub count: usize,
    /// How many numbers an element has.
    pub width: usize,
    /// Whether integers stand for fractions of their largest value.
    pub normalized: bool,
    component: Component,
    /// Zero where every element is the same.
    stride: usize,
    bytes: Cow<'a, [u8]>,
    /// The elements that a sparse accessor replaces, sorted.
    replaced: Vec<(u32, &'a [u8])>,
}

impl<'a> Accessor<'a> {
    pub fn open(document: &'a Document<'_>, index: Int) -> Result<Self> {
        let json = document.json.accessors.find("accessors", index)?;
        Self::check(document, json).at(format_args!("accessors/{index}"))
    }

    /// Elements of `width` numbers, which is not 0, one after another.
    pub fn packed(bytes: Vec<u8>, component: Component, width: usize) -> Self {
        let stride = width * component.bytes();
        Self {
            count: bytes.len() / stride,
            width,
            normalized: false,
            component,
            stride,
            bytes: bytes.into(),
            replaced: Vec::new(),
        }
    }

    fn check(document: &'a Document<'_>, json: &schema::Accessor) -> Result<Self> {
        const ZEROS: &[u8] = &[0; 64];
        let component = Component::from_code(json.component_type)?;
        let width = match json.r#type.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => refuse!("type {} does not suit a mesh", quoted(other)),
        };
        let (count, size) = (json.count.0, width * component.bytes());
        let (bytes, stride) = match json.buffer_view {
            None => (ZEROS, 0),
            Some(view) => {
                let views = &document.json.buffer_views;
                let stride = match views.find("bufferViews", view)?.byte_stride.0 {
                    0 => size,
                    stride if stride >= size => stride,
                    stride => refuse!("a byteStride of {stride} is less than its {size} bytes"),
                };
                let last = count.checked_sub(1).map(|last| last.saturating_mul(stride));
                let length = last.map_or(0, |last| last.saturating_add(size));
                let bytes = part_of_view(document, view, json.byte_offset, length)?;
                (bytes, stride)
            }
        };
        let replaced = match &json.sparse {
            Some(sparse) => read_sparse(document, sparse, count, size).at("sparse")?,
            None => Vec::new(),
        };
        Ok(Self {
            count,
            width,
            normalized: json.normalized,
            component,
            stride,
            bytes: bytes.into(),
            replaced,
        })
    }

    /// Element `index`, which must be below `count`. Numbers that it lacks are taken from `fill`.
    #[inline]
    pub fn floats<const N: usize>(&self, index: usize, mut fill: [f32; N]) -> [f32; N] {
        let element = self.element(index);
        if let (Component::F32, Some(words)) =
            (self.component, element.as_chunks().0.first_chunk::<N>())
            && self.width == N
        {
            return words.map(f32::from_le_bytes);
        }
        let numbers = element.chunks(self.component.bytes());
        for (out, bytes) in fill.iter_mut().zip(numbers).take(self.width) {
            *out = self.component.float(bytes, self.normalized);
        }
        fill
    }

    /// All elements, as vertex indices. The caller has charged the budget for `count` of them.
    pub fn indices(&self) -> Result<Vec<u32>> {
        if self.width != 1 || !self.component.is_unsigned() {
            refuse!("they are not unsigned integer scalars");
        }
        let indices = (0..self.count).map(|i| self.component.bits(self.element(i)));
        let indices: Vec<u32> = indices.collect();
        let restart = self.component.bits(&[0xff; 4]);
        if indices.contains(&restart) {
            refuse!("index {restart} is the primitive restart value, which glTF forbids");
        }
        Ok(indices)
    }

    /// Bytes that start with element `index`.
    #[inline]
    fn element(&self, index: usize) -> &[u8] {
        match (self.replaced).binary_search_by_key(&index, |&(at, _)| at as usize) {
            Ok(found) => self.replaced[found].1,
            Err(_) => &self.bytes[index * self.stride..],
        }
    }
}

fn part_of_view<'a>(
    document: &'a Document<'_>,
    view: Int,
    Int(offset): Int,
    length: usize,
) -> Result<&'a [u8]> {
    let bytes = document.view(view)?;
    let (end, found) = (offset.saturating_add(length), bytes.len());
    match bytes.get(offset..end) {
        Some(part) => Ok(part),
        None => refuse!("it ends at byte {end}, past the {found} bytes of bufferViews/{view}"),
    }
}

fn read_sparse<'a>(
    document: &'a Document<'_>,
    sparse: &schema::Sparse,
    elements: usize,
    element_bytes: usize,
) -> Result<Vec<(u32, &'a [u8])>> {
    let (Int(count), indices, values) = (sparse.count, &sparse.indices, &sparse.values);
    let component = Component::from_code(indices.component_type)?;
    if !component.is_unsigned() {
        refuse!("its indices are not unsigned integers");
    }
    let chunks = |view, offset, size: usize| {
        part_of_view(document, view, offset, count.saturating_mul(size))
            .map(|bytes| bytes.chunks_exact(size))
    };
    let indices = chunks(indices.buffer_view, indices.byte_offset, component.bytes())?;
    let values = chunks(values.buffer_view, values.byte_offset, element_bytes)?;
    (document.budget).unpack(count.saturating_mul(size_of::<(u32, &[u8])>()))?;

    let indices = indices.map(|bytes| component.bits(bytes));
    let mut replaced: Vec<_> = indices.zip(values).collect();
    replaced.sort_by_key(|&(index, _)| index);
    match replaced.last() {
        Some(&(index, _)) if index as usize >= elements => {
            refuse!("index {index} is past the accessor's {elements} elements")
        }
        _ => Ok(replaced),
    }
}
