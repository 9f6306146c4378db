//! MTL, the materials of an OBJ file.

use foldhash::{HashMap, HashSet};
use glam::{DMat3, DVec2, DVec3};

use super::lines::{finite, joined, name, statement};
use super::outline::Outline;
use crate::report::{Result, quoted};
use crate::translate::Builder;
use crate::translate::images::Image;
use crate::translate::surface::{Map, Surface};

/// Far above the largest that exporters write.
const LIBRARY_BYTES: usize = 64 << 20;
const LIBRARIES: usize = 1024;
/// The statements whose numbers are read.
const VALUES: [&str; 13] = [
    "ka", "kd", "ke", "tf", "d", "tr", "ns", "pr", "pm", "pc", "ps", "aniso", "illum",
];
/// Those that nearly every file has, or that only refine another, and that have no counterpart.
const UNUSED: [&str; 8] = ["", "newmtl", "ks", "ni", "km", "sharpness", "pcr", "anisor"];
/// From CIE XYZ to linear sRGB.
const FROM_XYZ: DMat3 = DMat3::from_cols_array(&[
    3.2406, -0.9689, 0.0557, -1.5372, 1.8758, -0.2040, -0.4986, 0.0415, 1.0570,
]);

pub struct Library {
    /// What the paths in it start from: empty, or a folder and a `/`.
    folder: String,
    text: String,
}

/// The files that the model names. With none, the one that has the model's own name.
pub fn read_libraries(outline: &Outline<'_>, builder: &mut Builder<'_>) -> Result<Vec<Library>> {
    if outline.materials.is_empty() {
        return Ok(Vec::new());
    }
    let mut seen = HashSet::default();
    let paths = outline.libraries.iter().flat_map(|line| paths_in(line));
    let (mut libraries, mut errors) = (Vec::new(), Vec::new());
    for path in paths.filter(|&path| seen.insert(path)).take(LIBRARIES) {
        match read_library(path, builder) {
            Ok(library) => libraries.push(library),
            Err(error) if error.past_limit => return Err(error),
            Err(error) => errors.push(error),
        }
    }
    let own = format!("{}.mtl", builder.resolver.model_name());
    if libraries.is_empty()
        && let Ok(library) = read_library(&own, builder)
    {
        builder.warn(
            "mtllib",
            format!(
                "no file that it names can be read, so {} is used",
                quoted(&own)
            ),
        );
        return Ok(vec![library]);
    }
    for error in errors {
        builder.warn("mtllib", error);
    }
    Ok(libraries)
}

/// A line may name several files, or one with spaces in its name.
fn paths_in(line: &str) -> Vec<&str> {
    let words = line.split_ascii_whitespace();
    let paths = match words
        .clone()
        .all(|word| word.to_ascii_lowercase().ends_with(".mtl"))
    {
        true => words.collect(),
        false => vec![line],
    };
    paths
        .into_iter()
        .map(|path| path.trim_matches('"'))
        .collect()
}

fn read_library(path: &str, builder: &mut Builder<'_>) -> Result<Library> {
    let (folder, bytes) = builder.resolver.fetch_materials(path, LIBRARY_BYTES)?;
    let text = joined(builder.text(&bytes, &quoted(path))?).into_owned();
    Ok(Library { folder, text })
}

/// The materials that the libraries define.
pub struct Surfaces<'a>(HashMap<&'a str, (&'a Library, &'a str)>);

impl<'a> Surfaces<'a> {
    /// Finds the text of each material. Of two with one name, the first counts.
    pub fn parse(libraries: &'a [Library]) -> Self {
        let mut found = HashMap::default();
        for library in libraries.iter().rev() {
            let (mut start, mut end) = (library.text.len(), library.text.len());
            for line in library.text.split_inclusive('\n').rev() {
                start -= line.len();
                let (keyword, rest) = statement(line);
                if keyword.eq_ignore_ascii_case("newmtl") {
                    found.insert(name(rest), (library, &library.text[start..end]));
                    end = start;
                }
            }
        }
        Self(found)
    }

    pub fn translate(&self, name: &str, builder: &mut Builder<'_>) -> Result<usize> {
        let mut surface = Surface::plain(name);
        let place = surface.place();
        match self.0.get(name) {
            Some((library, text)) => read(library, text, &mut surface, |cause| {
                builder.warn(&place, cause)
            }),
            None => builder.warn(&place, "no MTL file defines it, so it is plain grey"),
        }
        builder.material(surface)
    }
}

fn read(library: &Library, text: &str, surface: &mut Surface<'_>, mut warn: impl FnMut(String)) {
    // Blender keeps roughness and metallic in older keywords, unless it is asked for the newer.
    let is_blender = library.text.starts_with("# Blender");
    let mut values = HashMap::default();
    let (mut has_metallic_map, mut ambient) = (false, None);
    for (keyword, rest) in text.lines().map(statement) {
        let keyword = keyword.to_ascii_lowercase();
        let maps = &mut surface.maps;
        let slot = match &*keyword {
            "map_kd" => &mut maps.color,
            "map_d" | "map_opacity" => &mut maps.opacity,
            "norm" | "map_kn" | "map_norm" | "map_normal" => &mut maps.normal,
            "bump" | "map_bump" => &mut maps.bump,
            "map_pr" => &mut maps.roughness,
            "map_ns" if is_blender => &mut maps.roughness,
            "map_ns" => &mut maps.glossiness,
            "map_pm" => &mut maps.metallic,
            "map_refl" if is_blender && !has_metallic_map => &mut maps.metallic,
            "map_ke" => &mut maps.emissive,
            "map_ao" => &mut maps.occlusion,
            "map_ka" => &mut ambient,
            _ if keyword.starts_with("map_") || ["disp", "decal", "refl"].contains(&&*keyword) => {
                warn(format!("the map {} is left out", quoted(&keyword)));
                continue;
            }
            _ if keyword.starts_with('#') || UNUSED.contains(&&*keyword) => continue,
            _ => {
                let halo = rest.strip_prefix("-halo");
                if halo.is_some() {
                    warn("its halo is left out, so its opacity is even".into());
                }
                match value(halo.unwrap_or(rest)).filter(|_| VALUES.contains(&&*keyword)) {
                    Some(value) => drop(values.insert(keyword, value)),
                    None => warn(format!("the statement {} is ignored", quoted(&keyword))),
                }
                continue;
            }
        };
        has_metallic_map |= keyword == "map_pm";
        if let Some((map, strength)) = read_map(&library.folder, name(rest), &mut warn) {
            *slot = Some(map);
            surface.normal_scale = strength.unwrap_or(surface.normal_scale);
        }
    }

    // Most exporters repeat the colour map as the ambient one, and some write only that.
    if let Some(ambient) = ambient
        && surface.maps.color.get_or_insert(ambient.clone()).image != ambient.image
    {
        warn("the map \"map_ka\" is left out".into());
    }

    let number = |keyword: &str| values.get(keyword).map(|it| it.x);
    surface.color = values.get("kd").copied().unwrap_or(surface.color);
    surface.emissive = values.get("ke").copied().unwrap_or_default();
    // Some exporters write the opacity as `Tr`, and none means a surface to be invisible by it.
    let transparency = number("tr").filter(|&it| it < 1.0);
    let stated = number("d").or(transparency.map(|it| 1.0 - it));
    // Maya writes its opacity only as `Tf`. To other programs, zero there lets no light through.
    let filter = values.get("tf").filter(|it| it.max_element() > 0.0);
    let from_filter = filter.map(|it| it.element_sum() / 3.0);
    surface.opacity = stated.or(from_filter).unwrap_or(1.0);
    let is_grey = |filter: &DVec3, grey| filter.abs_diff_eq(DVec3::splat(grey), 0.01);
    if filter.is_some_and(|it| !is_grey(it, 1.0) && !is_grey(it, surface.opacity)) {
        warn("the colour of its transmission filter is left out".into());
    } else if stated.is_none() && filter.is_none() && values.contains_key("tf") {
        warn("its transmission filter is zero, and it is read as opaque".into());
    }
    let from_exponent = number("ns").map(|it| 1.0 - (it / 1000.0).clamp(0.0, 1.0).sqrt());
    surface.roughness = number("pr").or(from_exponent).unwrap_or(surface.roughness);
    let reflects = is_blender && matches!(number("illum"), Some(3.0 | 6.0));
    surface.metallic = number("pm")
        .or(number("ka").filter(|_| reflects))
        .unwrap_or(0.0);
    for (keyword, noun) in [
        ("pc", "clearcoat"),
        ("ps", "sheen"),
        ("aniso", "anisotropy"),
    ] {
        if number(keyword).is_some_and(|it| it > 0.0) {
            warn(format!("its {noun} is left out"));
        }
    }
}

/// A number, or a colour in RGB or XYZ.
fn value(rest: &str) -> Option<DVec3> {
    match statement(rest) {
        ("xyz", rest) => Some((FROM_XYZ * numbers(rest)?).max(DVec3::ZERO)),
        _ => numbers(rest),
    }
}

/// Three numbers, or one for all three.
fn numbers(rest: &str) -> Option<DVec3> {
    let mut numbers = rest.split_ascii_whitespace().map_while(finite);
    let first = numbers.next()?;
    Some(DVec3::new(
        first,
        numbers.next().unwrap_or(first),
        numbers.next().unwrap_or(first),
    ))
}

/// A map's options and its path, which may hold spaces. Also gives its `-bm`.
fn read_map(
    folder: &str,
    mut rest: &str,
    mut warn: impl FnMut(String),
) -> Option<(Map<'static>, Option<f64>)> {
    let (mut map, mut strength) = (Map::new(Image::new("", &[])), None);
    loop {
        let (option, mut after) = statement(rest);
        let most = match option {
            "-o" | "-s" | "-t" => 3,
            "-mm" => 2,
            "-bm" | "-boost" | "-texres" => 1,
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" => 0,
            _ => break,
        };
        let mut numbers = Vec::new();
        while let (word, next) = statement(after)
            && let Some(number) = finite(word).filter(|_| numbers.len() < most && !next.is_empty())
        {
            numbers.push(number);
            after = next;
        }
        let pair = |fill| DVec2::from([0, 1].map(|i| numbers.get(i).copied().unwrap_or(fill)));
        match option {
            "-o" => map.offset = pair(0.0),
            "-s" => map.scale = pair(1.0),
            "-bm" => strength = numbers.first().copied(),
            "-clamp" => map.is_clamped = [statement(after).0 == "on"; 2],
            "-mm" if numbers == [0.0, 1.0] => {}
            "-t" if numbers.iter().all(|&it| it == 0.0) => {}
            "-imfchan" if matches!(statement(after).0, "l" | "m") => {}
            "-mm" | "-t" | "-imfchan" => warn(format!("a map's option {option} is ignored")),
            _ => {}
        }
        rest = if most == 0 { statement(after).1 } else { after };
    }
    // Some exporters put this one option last.
    if let Some((path, number)) = rest.rsplit_once(" -bm ") {
        (rest, strength) = (path, finite(number));
    }
    let path = Some(rest.trim().trim_matches('"')).filter(|it| !it.is_empty())?;
    let is_absolute = path.starts_with(['/', '\\']) || path.contains(':');
    map.image = Image::new(&[if is_absolute { "" } else { folder }, path].concat(), &[]);
    Some((map, strength))
}
